import type { Socket } from 'node:net';
import { ByteReader } from '../body/byte-reader.js';
import { HttpError } from '../failure.js';
import { HeadReader } from '../wire/head-reader.js';
import { type Endpoint, withoutBrackets } from './endpoint.js';
import type { ProxyServer } from './proxies.js';

const SOCKS = { version: 5, connect: 1, noLogin: 0, password: 2, ipv4: 1, name: 3, ipv6: 4 };

function refusal(reason: string): HttpError {
  return new HttpError('connection', reason);
}

async function askByConnect(socket: Socket, input: ByteReader, proxy: ProxyServer, target: Endpoint): Promise<void> {
  const authority = `${target.hostname}:${target.port}`;
  const login = proxy.authorization === undefined ? '' : `Proxy-Authorization: ${proxy.authorization}\r\n`;
  socket.write(`CONNECT ${authority} HTTP/1.1\r\nHost: ${authority}\r\n${login}\r\n`);
  const reader = new HeadReader();
  while (reader.head === undefined) {
    const bytes = await input.peek(1);
    if (bytes.length === 0) throw refusal('connection closed');
    input.skip(reader.push(bytes));
  }
  const { status } = reader.head;
  if (status < 200 || status > 299) throw refusal(`tunnel refused with status ${status}`);
}

function counted(text: string): number[] {
  const bytes = Buffer.from(text, 'latin1').subarray(0, 255);
  return [bytes.length, ...bytes];
}

async function askBySocks(socket: Socket, input: ByteReader, proxy: ProxyServer, target: Endpoint): Promise<void> {
  const ask = (message: number[], answerBytes: number): Promise<Buffer> => {
    socket.write(Buffer.from(message));
    return input.read(answerBytes);
  };
  const { credentials } = proxy;
  const methods = credentials ? [SOCKS.noLogin, SOCKS.password] : [SOCKS.noLogin];
  const [version, method] = await ask([SOCKS.version, methods.length, ...methods], 2);
  if (version !== SOCKS.version) throw refusal('it does not speak SOCKS5');
  if (method === SOCKS.password && credentials) {
    const [, status] = await ask([1, ...counted(credentials.name), ...counted(credentials.password)], 2);
    if (status !== 0) throw refusal('name and password refused');
  } else if (method !== SOCKS.noLogin) throw refusal('it needs a name and password');
  const destination = [...(await socksAddress(withoutBrackets(target.hostname))), target.port >> 8, target.port & 255];
  const [, status, , kind] = await ask([SOCKS.version, SOCKS.connect, 0, ...destination], 4);
  if (status !== 0) throw refusal(`tunnel refused with SOCKS code ${status ?? 'missing'}`);
  const boundBytes = kind === SOCKS.ipv4 ? 4 : kind === SOCKS.ipv6 ? 16 : ((await input.read(1))[0] ?? 0);
  await input.read(boundBytes + 2);
}

async function socksAddress(host: string): Promise<number[]> {
  const { default: ipaddr } = await import('ipaddr.js');
  if (!ipaddr.isValid(host)) return [SOCKS.name, ...counted(host)];
  const address = ipaddr.parse(host);
  return [address.kind() === 'ipv4' ? SOCKS.ipv4 : SOCKS.ipv6, ...address.toByteArray()];
}

/** Asks the proxy at the other end of `socket` to pass everything on to `target`. */
export async function openTunnel(socket: Socket, proxy: ProxyServer, target: Endpoint): Promise<void> {
  const input = new ByteReader(socket.iterator({ destroyOnReturn: false }));
  try {
    await (proxy.protocol === 'http' ? askByConnect : askBySocks)(socket, input, proxy, target);
  } finally {
    await input.close();
  }
}
