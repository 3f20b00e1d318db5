import { checkHttpOptions, type HttpOptions } from '../http/options.js';
import { parseRoot } from '../url/root.js';
import type { OptionReader } from './option-reader.js';
import { type CrawlOptions, DEFAULTS } from './options.js';

export function readHttpSettings(read: OptionReader<CrawlOptions>): HttpOptions {
  const login = read.text('login');
  const options: HttpOptions = {
    timeoutMs: read.amount('timeoutMs', 1, DEFAULTS.timeoutMs),
    maxBodyBytes: read.amount('maxBodyBytes', 1, DEFAULTS.maxBodyBytes),
    concurrency: read.count('concurrency', 1, DEFAULTS.concurrency),
    userAgent: read.text('userAgent', true) ?? DEFAULTS.userAgent,
    headers: readHeaders(read),
    user: read.text('user'),
    cookies: read.text('cookies'),
    login: login === undefined ? undefined : read.attempt('login', () => parseRoot(login).url),
    loginField: readLoginFields(read),
    proxy: read.text('proxy', true),
    resolve: read.texts('resolve'),
    insecure: read.flag('insecure'),
    allowPrivate: read.flag('allowPrivate'),
    log: read.raw('log') ?? {},
  };
  checkHttpOptions(options);
  return options;
}

function readHeaders(read: OptionReader<CrawlOptions>): Record<string, string> {
  const headers = new Map<string, string>();
  for (const line of read.pairs('header', ':')) {
    const colon = line.indexOf(':');
    if (colon < 1) read.refuse('header', 'needs "Name: value"');
    const name = line.slice(0, colon).trim().toLowerCase();
    const values = [headers.get(name) ?? [], line.slice(colon + 1).trim()].flat();
    headers.set(name, values.join(name === 'cookie' ? '; ' : ', '));
  }
  return Object.fromEntries(headers);
}

function readLoginFields(read: OptionReader<CrawlOptions>): Record<string, string> {
  const fields = read.pairs('loginField', '=').map((pair) => {
    const equals = pair.indexOf('=');
    if (equals < 1) read.refuse('loginField', 'needs NAME=VALUE');
    const value = pair.slice(equals + 1);
    const variable = value.startsWith('env:') ? value.slice(4) : undefined;
    const actual = variable === undefined ? value : process.env[variable];
    return [pair.slice(0, equals), actual ?? read.refuse('loginField', `names ${variable}, which is not set`)];
  });
  return Object.fromEntries(fields);
}
