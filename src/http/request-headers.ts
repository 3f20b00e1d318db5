import { asHeaderBytes, basicAuthorization } from './credentials.js';
import type { HttpOptions } from './options.js';
import type { Trust } from './trust.js';

type Fields = Record<string, string>;

function flatten(fields: Fields): string[] {
  return Object.entries(fields)
    .filter(([, value]) => value !== '')
    .flat();
}

/** Chooses the headers of each request, and is the one place that decides where secrets go. */
export class RequestHeaders {
  readonly #trust: Trust;
  readonly #forStrangers: Fields;
  readonly #secret: Fields;
  readonly #basic: string | undefined;
  readonly #usual: string[];
  readonly #hasSecrets: boolean;

  constructor({ headers, userAgent, user }: HttpOptions, trust: Trust) {
    const given = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), asHeaderBytes(value.trim())]);
    const { 'user-agent': agent = asHeaderBytes(userAgent), ...secret } = Object.fromEntries(given) as Fields;
    this.#trust = trust;
    this.#secret = secret;
    this.#basic = user === undefined ? undefined : basicAuthorization(asHeaderBytes(user));
    this.#hasSecrets = user !== undefined || Object.keys(secret).length > 0;
    this.#forStrangers = {
      'user-agent': agent,
      accept: 'text/html,application/xhtml+xml,*/*;q=0.8',
      'accept-encoding': 'gzip, deflate, br',
    };
    this.#usual = flatten(this.#forStrangers);
  }

  /** Names and values in turn. The list may be shared: do not change it. */
  for(origin: string, cookie: string, own: Fields | undefined): string[] {
    const typedPassword = this.#trust.authorizationFor(origin);
    const trusted = this.#hasSecrets && this.#trust.sharesSecretsWith(origin);
    if (!trusted && typedPassword === undefined && cookie === '' && own === undefined) return this.#usual;
    const fields: Fields = { ...this.#forStrangers, authorization: typedPassword ?? '' };
    if (trusted) Object.assign(fields, { authorization: typedPassword ?? this.#basic ?? '' }, this.#secret);
    if (cookie !== '') fields.cookie = fields.cookie ? `${fields.cookie}; ${cookie}` : cookie;
    return flatten(Object.assign(fields, own));
  }
}
