import { isIP } from 'node:net';
import { UsageError } from '../../errors.js';
import { withoutBrackets } from './endpoint.js';

const ENTRY = /^\+?(\[[^\]]+\]|[^:/@\s]+):(\d{1,5}):(.+)$/;

/** Reads curl's `HOST:PORT:ADDR[,ADDR]` entries into addresses by `host:port`. The host may be `*`. */
export function parsePins(entries: readonly string[]): Map<string, string[]> {
  const pins = new Map<string, string[]>();
  for (const entry of entries) {
    const [, host = '', port = '', list = ''] = ENTRY.exec(entry) ?? [];
    const hostname = host === '*' ? host : URL.parse(`http://${host}:${port}`)?.hostname;
    const addresses = list.split(',').map((address) => withoutBrackets(address.trim()));
    if (hostname === undefined || !addresses.every((address) => isIP(address))) {
      throw new UsageError(`--resolve needs HOST:PORT:ADDR, such as example.com:443:127.0.0.1, not "${entry}"`);
    }
    pins.set(`${hostname}:${Number(port)}`, addresses);
  }
  return pins;
}
