import type { Failure, HttpClient } from '../../../operators/types/http.js';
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
  anyWorked = false;
  /** Works with the session, and only with it. A public page would prove nothing. */
  #proven: string | undefined;
  /** The latest last. */
  #candidates: string[] = [];

  /** Notes a page that is worth asking, though it has not been crawled. */
  suggest(url: string): void {
    if (this.#proven === undefined) this.#candidates = [...this.#candidates, url].slice(-MAX_CANDIDATES);
  }

  worked(url: string, neededLogin: boolean): void {
    this.anyWorked = true;
    if (neededLogin) this.#proven = url;
    else this.suggest(url);
  }

  async ask({ wall, member, stranger }: Probes): Promise<Verdict> {
    for (const url of this.#proven === undefined ? this.#candidates.toReversed() : [this.#proven]) {
      const answer = await fetchPage(member, { url });
      if (answer.kind === 'failure') return answer;
      if (wall.stops(url, answer)) {
        this.#proven = url;
        return 'lost';
      }
      if (answer.status < 300 && (url === this.#proven || (await isBarred(url, wall, stranger)))) {
        this.#proven = url;
        return 'alive';
      }
      this.#proven = undefined;
      this.#candidates = this.#candidates.filter((candidate) => candidate !== url);
    }
    return 'unknown';
  }
}

async function isBarred(url: string, wall: LoginWall, stranger: HttpClient): Promise<boolean> {
  const answer = await fetchPage(stranger, { url });
  return answer.kind === 'answer' && wall.stops(url, answer);
}
