import { hostOf } from '../../url/parts.js';
import { cancelled, failureOf } from '../failure.js';
import type { Exchange, HttpClient, HttpRequest, Reply } from '../types.js';

/** A request that may go out several times, with logins in between. */
export class SessionExchange implements Exchange {
  readonly reply: Promise<Reply>;
  readonly request: HttpRequest;
  released = false;
  #current: Exchange | undefined;
  #resolve: ((reply: Reply) => void) | undefined;

  constructor(request: HttpRequest, conduct: (exchange: SessionExchange) => Promise<Reply>) {
    this.request = request;
    this.reply = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      conduct(this).then(resolve, reject);
    });
  }

  get heard(): boolean {
    return this.#current?.heard ?? false;
  }

  async attempt(client: HttpClient, changes: Partial<HttpRequest> = {}): Promise<Reply> {
    if (this.released) return this.reply;
    this.#current?.release();
    this.#current = client.send({ ...this.request, ...changes });
    return this.#current.reply;
  }

  release(): void {
    this.released = true;
    this.#resolve?.(failureOf(cancelled(), hostOf(this.request.url), undefined, false));
    this.#current?.release();
  }
}
