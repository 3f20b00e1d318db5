import { constants } from 'node:crypto';
import { isIP, type Socket } from 'node:net';
import tls from 'node:tls';
import { RecentMap } from '../../recent-map.js';
import { asHttpError, HttpError, systemCodeOf } from '../failure.js';
import { type Endpoint, withoutBrackets } from './endpoint.js';
import { READ_BUFFER_BYTES } from './tcp.js';

const CACHED_SESSIONS = 512;

function explain(error: Error, socket: tls.TLSSocket): HttpError {
  if (!socket.authorizationError) return asHttpError(error);
  const forAnother = systemCodeOf(error) === 'ERR_TLS_CERT_ALTNAME_INVALID';
  return new HttpError('tls', `bad certificate: ${forAnother ? 'it is for another host' : error.message}`);
}

/** Starts TLS on connected sockets, resuming sessions where it can. */
export class TlsStarter {
  readonly #insecure: boolean;
  readonly #sessions = new RecentMap<Buffer>(CACHED_SESSIONS);
  // Browsers still talk to servers that predate secure renegotiation.
  readonly #context = tls.createSecureContext({ secureOptions: constants.SSL_OP_LEGACY_SERVER_CONNECT });

  constructor(insecure: boolean) {
    this.#insecure = insecure;
  }

  start(plain: Socket, { hostname, port }: Endpoint): Promise<Socket> {
    const host = withoutBrackets(hostname).replace(/\.$/, '');
    const key = `${hostname}:${port}`;
    const options = {
      socket: plain,
      host,
      servername: isIP(host) ? undefined : host,
      secureContext: this.#context,
      session: this.#sessions.get(key),
      rejectUnauthorized: !this.#insecure,
      ALPNProtocols: ['http/1.1'],
      highWaterMark: READ_BUFFER_BYTES,
    };
    return new Promise((resolve, reject) => {
      const socket = tls.connect(options, () => resolve(socket));
      socket.on('session', (session) => this.#sessions.set(key, session));
      socket.on('error', (error) => {
        this.#sessions.delete(key);
        reject(explain(error, socket));
      });
      socket.once('close', () => reject(new HttpError('connection', 'connection closed')));
    });
  }
}
