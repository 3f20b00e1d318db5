import type { Failure, HttpClient } from '../types.js';
import { fetchPage } from './fetch-page.js';
import type { LoginWall } from './wall.js';

const MAX_CANDIDATES = 4;

/** `unknown` where no page is known to need the login; a failure where the site could not be asked. */
export type Verdict = 'alive' | 'lost' | 'unknown' | Failure;

export interface Probes {
  wall: LoginWall;
  member: HttpClient;
  /** Has none of the session's cookies. */
  stranger: HttpClient;
}

/** Pages of one origin that have worked. Fetching one again tells a lost session from a page that is always barred. */
export class Witnesses {
  /** Whether any page of this run's crawl has worked. */
  anyWorked = false;
  rootIsPublic = false;
  /** Asked last, because a resumed crawl may meet the wall before any page has worked. */
  readonly #root: string | undefined;
  /** Works with the session, and only with it. A public page would prove nothing. */
  #proven: string | undefined;
  /** The latest first. */
  #candidates: string[] = [];

  constructor(root: string | undefined) {
    this.#root = root;
  }

  /** Notes a page that has worked outside the crawl. */
  suggest(url: string): void {
    if (this.#proven === undefined) this.#candidates = [url, ...this.#candidates].slice(0, MAX_CANDIDATES);
  }

  worked(url: string, neededLogin: boolean): void {
    this.anyWorked = true;
    if (neededLogin) this.#proven = url;
    else this.suggest(url);
  }

  async ask(probes: Probes): Promise<Verdict> {
    for (const url of this.#proven === undefined ? this.#candidates : [this.#proven]) {
      const verdict = await this.#askAt(url, probes);
      if (verdict === 'alive' || verdict === 'lost') this.#proven = url;
      if (verdict !== 'unknown') return verdict;
      this.#proven = undefined;
      this.#candidates = this.#candidates.filter((candidate) => candidate !== url);
    }
    if (this.#root === undefined || this.rootIsPublic) return 'unknown';
    const verdict = await this.#askAt(this.#root, probes);
    if (verdict === 'alive') this.#proven = this.#root;
    this.rootIsPublic = verdict === 'unknown';
    // The root may never have worked, so the wall there does not show that anything was lost.
    return verdict === 'lost' ? 'unknown' : verdict;
  }

  async #askAt(url: string, { wall, member, stranger }: Probes): Promise<Verdict> {
    const answer = await fetchPage(member, { url });
    if (answer.kind === 'failure') return answer;
    if (wall.stops(url, answer)) return 'lost';
    if (answer.status >= 300) return 'unknown';
    if (url === this.#proven) return 'alive';
    const unknownVisitor = await fetchPage(stranger, { url });
    return unknownVisitor.kind === 'answer' && wall.stops(url, unknownVisitor) ? 'alive' : 'unknown';
  }
}
