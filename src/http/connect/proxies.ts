import { UsageError } from '../../errors.js';
import { basicAuthorization, type Credentials, credentialsOf } from '../credentials.js';
import { type Endpoint, endpointOf } from './endpoint.js';
import { parseNoProxy } from './no-proxy.js';

export interface ProxyServer extends Endpoint {
  /** `socks5` is given addresses, where `socks5h` resolves names itself. */
  protocol: 'http' | 'socks5' | 'socks5h';
  credentials: Credentials | undefined;
  authorization: string | undefined;
}

const DEFAULT_PORT = 1080;

function parseProxy(text: string, source: string): ProxyServer | undefined {
  if (text === '') return undefined;
  const [, written = 'http', rest] = /^(?:([a-z\d]+):\/\/)?(.*)$/is.exec(text.trim()) ?? [];
  const scheme = written.toLowerCase();
  // Under a scheme that URL does not know, a written port 80 or 443 is kept.
  const url = URL.parse(`proxy://${rest}`);
  const hostname = url && URL.parse(`http://${url.hostname}`)?.hostname;
  if (!url || !hostname || !/^\/?$/.test(url.pathname) || !/^(?:https?|socks5h?)$/.test(scheme)) {
    // The value is not echoed: it may hold a password.
    throw new UsageError(`${source} needs an http, https, socks5 or socks5h URL, such as http://proxy.example:3128`);
  }
  const secure = scheme === 'https';
  const credentials = credentialsOf(url);
  return {
    protocol: scheme === 'socks5' || scheme === 'socks5h' ? scheme : 'http',
    hostname,
    port: url.port === '' ? (secure ? 443 : DEFAULT_PORT) : Number(url.port),
    secure,
    credentials,
    authorization: credentials && basicAuthorization(`${credentials.name}:${credentials.password}`),
  };
}

/** Which proxy, if any, leads to an origin, by curl's rules. */
export class Proxies {
  readonly #http: ProxyServer | undefined;
  readonly #https: ProxyServer | undefined;
  readonly #isExempt: (target: Endpoint) => boolean;

  constructor(option: string | undefined, env: NodeJS.ProcessEnv) {
    const choose = (...names: string[]): ProxyServer | undefined => {
      if (option !== undefined) return parseProxy(option, '--proxy');
      const name = [...names, 'all_proxy', 'ALL_PROXY'].find((candidate) => env[candidate]);
      return name === undefined ? undefined : parseProxy(env[name] as string, name);
    };
    // Not HTTP_PROXY: under CGI, a request's Proxy header sets it.
    this.#http = choose('http_proxy');
    this.#https = choose('https_proxy', 'HTTPS_PROXY');
    this.#isExempt = parseNoProxy(env.no_proxy || env.NO_PROXY || '');
  }

  for(origin: string): ProxyServer | undefined {
    const proxy = origin.startsWith('https:') ? this.#https : this.#http;
    return proxy === undefined || this.#isExempt(endpointOf(origin)) ? undefined : proxy;
  }
}
