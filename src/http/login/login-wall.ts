import type { Answer } from '../types.js';
import { type PasswordForm, passwordFormsOf } from './form.js';

const LOGIN_WORD =
  /[/=:.](?:wp-|users?[-_]?)?(?:(?:log|sign)[-_]?(?:in|on)|sso|auth|authori[sz]e|authenticate|sessions?\/new)(?:[/.;?&#]|$)/i;

function addressOf(url: string | undefined): string | undefined {
  return url?.split(/[?#;]/)[0];
}

/** Recognises what a site shows to someone who is not logged in. */
export class LoginWall {
  #pages: URL[] = [];
  #form: PasswordForm | undefined;
  #formPostsToItsPage = false;

  /** Notes the site's own login pages and form. Until then, any page or form that looks the part counts. */
  learn(loginUrl: string, formUrl: string, form: PasswordForm): void {
    this.#pages = [new URL(loginUrl), new URL(formUrl)];
    this.#form = form;
    this.#formPostsToItsPage = addressOf(form.action) === addressOf(formUrl);
  }

  isLoginPage(url: string): boolean {
    const { origin, pathname, search, searchParams } = new URL(url);
    if (LOGIN_WORD.test(pathname + search)) return true;
    return this.#pages.some(
      (page) =>
        page.origin === origin &&
        page.pathname === pathname &&
        [...page.searchParams].every(([name, value]) => searchParams.get(name) === value),
    );
  }

  showsForm(url: string, answer: Answer): boolean {
    return passwordFormsOf(url, answer).some((form) => this.#isLoginForm(form, url));
  }

  /** Whether `answer` asks for a login in place of the page. */
  asksForLogin(url: string, answer: Answer): boolean {
    if (answer.location !== undefined) return this.isLoginPage(answer.location);
    return answer.status === 401 || (!this.isLoginPage(url) && this.showsForm(url, answer));
  }

  #isLoginForm({ action, passwordNames }: PasswordForm, url: string): boolean {
    const known = this.#form;
    if (known === undefined) return passwordNames.length === 1;
    if (passwordNames.join() !== known.passwordNames.join()) return false;
    const address = addressOf(action);
    return address === addressOf(known.action) || (this.#formPostsToItsPage && address === addressOf(url));
  }
}
