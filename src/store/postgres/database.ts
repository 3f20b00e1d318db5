import { setTimeout as sleep } from 'node:timers/promises';
import type * as Pg from 'pg';
import { RxcrawlError } from '../../errors.js';
import type { Log } from '../../log.js';
import { type Address, readAddress } from './address.js';
import { isPassing } from './failure.js';
import { Line } from './line.js';
import { type Query, Session } from './session.js';

/** How long the database may be away before the run ends. */
const PATIENCE_MS = 60_000;
/** Even past the patience: a process that was frozen meanwhile knows nothing of the present. */
const LEAST_TRIES = 3;
const RETRY_MS = 200;

/** A process's lines to one database, and its patience when they break. */
export class Database {
  readonly address: Address;
  /** For statements that stand alone. */
  readonly line: Line;
  readonly #pg: typeof Pg;
  readonly #log: Log;
  readonly #lines: Line[] = [];
  #awaySince: number | undefined;
  #isPatient = true;
  #isClosed = false;

  constructor(pg: typeof Pg, url: string, log: Log) {
    this.address = readAddress(pg, url);
    this.#pg = pg;
    this.#log = log;
    this.line = this.newLine();
  }

  newLine(): Line {
    const line = new Line(() => {
      if (this.#isClosed) throw new RxcrawlError(`The store at ${this.address.name} is closed.`);
      return new Session(this.#pg, this.address);
    });
    this.#lines.push(line);
    return line;
  }

  /** For a statement that does no harm if it runs twice. */
  readonly query: Query = (statement) => this.persist(() => this.line.query(statement));

  /** Runs `attempt` until it succeeds, fails for good, or the patience runs out. */
  async persist<T>(attempt: () => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        const result = await attempt();
        this.#awaySince = undefined;
        return result;
      } catch (error) {
        if (!isPassing(error) || !this.#isPatient) throw error;
        if (this.#awaySince === undefined) this.#log.warn?.(`${error.message}. Trying again.`);
        this.#awaySince ??= performance.now();
        if (tries >= LEAST_TRIES && performance.now() > this.#awaySince + PATIENCE_MS) throw error;
      }
      await sleep(RETRY_MS);
    }
  }

  stopRetrying(): void {
    this.#isPatient = false;
  }

  async close(): Promise<void> {
    this.stopRetrying();
    this.#isClosed = true;
    await Promise.all(this.#lines.map((line) => line.end()));
  }
}
