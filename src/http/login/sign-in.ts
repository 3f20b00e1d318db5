import { RxcrawlError } from '../../errors.js';
import { canonicalUrl } from '../../url/canonical.js';
import { hostOf, originOf } from '../../url/parts.js';
import type { Trust } from '../trust.js';
import type { Answer, HttpClient } from '../types.js';
import { fetchPage } from './fetch-page.js';
import { chooseForm, type PasswordForm, passwordFormsOf } from './form.js';
import { type Submission, submissionOf } from './submission.js';
import type { LoginWall } from './wall.js';

const MAX_REDIRECTS = 20;

interface Landing {
  url: string;
  answer: Answer;
  redirected: boolean;
}

/** Logs in through a page's password form. */
export class SignIn {
  /** The origins that a login has passed through, whose cookies make up the session. */
  readonly origins: Set<string> = new Set();
  readonly #client: HttpClient;
  readonly #trust: Trust;
  readonly #wall: LoginWall;
  readonly #url: string;
  readonly #fields: Record<string, string>;

  constructor(client: HttpClient, trust: Trust, wall: LoginWall, url: string, fields: Record<string, string>) {
    this.#client = client;
    this.#trust = trust;
    this.#wall = wall;
    this.#url = url;
    this.#fields = fields;
  }

  /** Gives the URL where the login ended. Rejects with an RxcrawlError that says why it failed. */
  async run(): Promise<string> {
    const hadCookies = this.#client.cookieState(this.#url) !== '';
    const page = await this.#follow({ url: this.#url });
    const form = chooseForm(passwordFormsOf(page.url, page.answer), Object.keys(this.#fields));
    if (form === undefined) {
      if (page.answer.status >= 400) throw this.#failure(`the page answered ${page.answer.status}`);
      // Many sites send a visitor who is still logged in away from the form.
      if (hadCookies && page.redirected) return page.url;
      throw this.#failure('the page has no password form (if scripts make it, use --cookies)');
    }
    this.#wall.learn(this.#url, page.url, form);
    this.#checkFields(form);
    const action = canonicalUrl(form.action ?? '');
    if (action === undefined) throw this.#failure('the form is sent by a script (use --cookies)');
    this.#checkRecipient(action);
    const landing = await this.#follow(submissionOf(form, this.#fields, action, page.url));
    this.#checkOutcome(landing);
    // The URL that a GET form lands on holds the password.
    return landing.redirected ? landing.url : page.url;
  }

  async #follow(first: Submission): Promise<Landing> {
    let request = first;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      this.origins.add(originOf(request.url));
      const answer = await fetchPage(this.#client, request);
      if (answer.kind === 'failure') throw this.#failure(answer.error.message);
      const url = canonicalUrl(answer.location ?? '');
      if (url === undefined) return { url: request.url, answer, redirected: hops > 0 };
      const repeatsBody = request.body !== undefined && answer.status >= 307;
      if (repeatsBody) this.#checkRecipient(url);
      request = repeatsBody ? { ...request, url } : { url };
    }
    throw this.#failure('too many redirects');
  }

  #checkFields({ names, passwordNames }: PasswordForm): void {
    if (passwordNames.some((name) => name === '' || Object.hasOwn(this.#fields, name))) return;
    throw this.#failure(`no --login-field fills in "${passwordNames[0]}"; the form has ${names.join(', ')}`);
  }

  #checkRecipient(url: string): void {
    if (this.#trust.sharesSecretsWith(originOf(url))) return;
    throw this.#failure(`the password would go to ${originOf(url)}, which you did not name`);
  }

  #checkOutcome({ url, answer, redirected }: Landing): void {
    if (this.#wall.showsForm(url, answer)) throw this.#failure('the site showed the form again; check the fields');
    const { status } = answer;
    // A login that worked may still lead on to a page that is missing.
    const refused = !redirected || status === 401 || status === 403 || this.#wall.isLoginPage(url);
    if (status >= 400 && refused) throw this.#failure(`the site answered ${status}`);
    const hasCookies = [url, ...[...this.origins].map((origin) => `${origin}/`)].some((at) =>
      this.#client.cookieState(at),
    );
    if (!hasCookies && !redirected) throw this.#failure('the site set no cookie; check the fields');
  }

  #failure(cause: string): RxcrawlError {
    return new RxcrawlError(`the login at ${hostOf(this.#url)} failed: ${cause}`);
  }
}
