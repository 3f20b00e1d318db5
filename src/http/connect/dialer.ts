import type { Socket } from 'node:net';
import { asHttpError, HttpError } from '../failure.js';
import type { HttpOptions } from '../options.js';
import type { Trust } from '../trust.js';
import { type Endpoint, endpointOf } from './endpoint.js';
import { parsePins } from './pins.js';
import { Proxies, type ProxyServer } from './proxies.js';
import { evidentAddresses, Resolver } from './resolver.js';
import { SystemLookup } from './system-lookup.js';
import { connectTcp } from './tcp.js';
import type { TlsStarter } from './tls.js';

/** Opens a socket to an origin: resolves, guards, connects, tunnels and starts TLS. */
export class Dialer {
  readonly #options: HttpOptions;
  readonly #trust: Trust;
  readonly #pins: Map<string, string[]>;
  readonly #proxies: Proxies;
  readonly #system: SystemLookup;
  readonly #resolver: Resolver;
  #tls: Promise<TlsStarter> | undefined;

  constructor(options: HttpOptions, trust: Trust) {
    this.#options = options;
    this.#trust = trust;
    this.#pins = parsePins(options.resolve);
    this.#proxies = new Proxies(options.proxy, process.env);
    this.#system = new SystemLookup(options.concurrency);
    this.#resolver = new Resolver(options.lookup ?? ((hostname): Promise<string[]> => this.#system.lookup(hostname)));
  }

  /** The proxy that gets this origin's requests as they are, with no tunnel. */
  forwarderFor(origin: string): ProxyServer | undefined {
    const proxy = origin.startsWith('http:') ? this.#proxies.for(origin) : undefined;
    return proxy?.protocol === 'http' ? proxy : undefined;
  }

  /** `onStep` is called each time the other side has answered. Aborting `signal` destroys whatever was opened. */
  async dial(origin: string, signal: AbortSignal, onStep: () => void): Promise<Socket> {
    const target = endpointOf(origin);
    const proxy = this.#proxies.for(origin);
    let socket: Socket;
    if (proxy === undefined) {
      const addresses = await this.#permitted(target, await this.#addressesOf(target));
      onStep();
      socket = await connectTcp(addresses, target.port, signal);
    } else socket = await this.#dialThrough(proxy, target, signal, onStep);
    onStep();
    return target.secure ? this.#startTls(socket, target, signal) : socket;
  }

  close(): void {
    this.#system.close();
  }

  async #dialThrough(proxy: ProxyServer, target: Endpoint, signal: AbortSignal, onStep: () => void): Promise<Socket> {
    // Where the proxy resolves the name, only an evident address can be judged here.
    const resolvesHere = proxy.protocol === 'socks5';
    const known = resolvesHere ? await this.#addressesOf(target) : evidentAddresses(target.hostname);
    const [address] = known === undefined ? [] : await this.#permitted(target, known);
    try {
      let socket = await connectTcp(await this.#addressesOf(proxy), proxy.port, signal);
      onStep();
      if (proxy.secure) socket = await this.#startTls(socket, proxy, signal);
      if (proxy.protocol === 'http' && !target.secure) return socket;
      const { openTunnel } = await import('./tunnel.js');
      await openTunnel(socket, proxy, resolvesHere ? { ...target, hostname: address as string } : target);
      return socket;
    } catch (error) {
      const { code, message } = asHttpError(error);
      throw new HttpError(code, `proxy ${proxy.hostname}:${proxy.port}: ${message}`);
    }
  }

  #pinOf({ hostname, port }: Endpoint): string[] | undefined {
    return this.#pins.get(`${hostname}:${port}`) ?? this.#pins.get(`*:${port}`);
  }

  async #addressesOf(endpoint: Endpoint): Promise<readonly string[]> {
    return this.#pinOf(endpoint) ?? this.#resolver.addressesOf(endpoint.hostname);
  }

  /** Those of `addresses` that may be contacted. Only these are, so a second DNS answer cannot slip past. */
  async #permitted(target: Endpoint, addresses: readonly string[]): Promise<readonly string[]> {
    const chosen =
      this.#options.allowPrivate || this.#trust.names(target.hostname) || this.#pinOf(target) === addresses;
    if (chosen) return addresses;
    const { isPrivateAddress } = await import('./private-address.js');
    const allowed = addresses.filter((address) => !isPrivateAddress(address));
    if (allowed.length > 0) return allowed;
    throw new HttpError('private-address', `${addresses[0]} is a private address (--allow-private permits it)`);
  }

  async #startTls(socket: Socket, endpoint: Endpoint, signal: AbortSignal): Promise<Socket> {
    this.#tls ??= import('./tls.js').then(({ TlsStarter }) => new TlsStarter(this.#options.insecure));
    const starter = await this.#tls;
    signal.throwIfAborted();
    if (socket.destroyed) throw socket.errored ?? new HttpError('connection', 'connection closed');
    return starter.start(socket, endpoint);
  }
}
