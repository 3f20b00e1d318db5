import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { UsageError } from '../../errors.js';
import type { Database } from './database.js';
import type { Line } from './line.js';
import { LOCK_SPACE } from './schema.js';
import type { Session } from './session.js';

/** A worker that has not called the roll for this long is frozen or cut off, and no shards are kept for it. */
const AWAKE_MS = 3000;

/** The other workers on a crawl. */
export interface Roll {
  present: number;
  awake: number;
  /** Those of the awake that come before this one, in an order on which all agree. */
  ahead: number;
}

/** A worker's name and its place on a crawl. Both are advisory locks, which the server frees when the worker goes. */
export class Presence {
  readonly member: string;
  readonly #line: Line;
  readonly #crawl: number;
  #enteredIn: Session | undefined;

  private constructor(line: Line, crawl: number, member: string) {
    this.member = member;
    this.#line = line;
    this.#crawl = crawl;
  }

  /** A worker is named for its machine and its output file. Those with no file take the first free number. */
  static async open(database: Database, crawl: number, output: string): Promise<Presence> {
    const line = database.newLine();
    const place = `${os.hostname()} ${output && path.resolve(output)}`.trim();
    return database.persist(async () => {
      const session = await line.session();
      for (let number = 1; ; number++) {
        const member = `${place} #${number}`;
        if (await takeName(session, crawl, member)) return new Presence(line, crawl, member);
        if (!isFile(output)) continue;
        throw new UsageError(`Another worker on ${os.hostname()} is writing to ${output}. Give each its own file.`);
      }
    });
  }

  /** Puts this worker on the roll, or back on it after a lost connection. */
  async enter(): Promise<void> {
    const session = await this.#line.session();
    if (this.#enteredIn === session) return;
    await Promise.all([
      takeName(session, this.#crawl, this.member),
      session.query({ text: `SELECT pg_advisory_lock_shared(${LOCK_SPACE}, $1)`, values: [this.#crawl] }),
    ]);
    this.#enteredIn = session;
  }

  /** Calling it also shows the others that this worker is awake. */
  async roll(): Promise<Roll> {
    const [roll] = await this.#line.query<Roll>({
      name: 'roll',
      text: `
        SELECT count(*)::int AS present, count(*) FILTER (WHERE awake)::int AS awake,
          count(*) FILTER (WHERE awake AND pid < pg_backend_pid())::int AS ahead
        FROM (
          SELECT pid, state_change > now() - interval '${AWAKE_MS} ms' AS awake
          FROM pg_locks JOIN pg_stat_activity USING (pid)
          WHERE locktype = 'advisory' AND classid = ${LOCK_SPACE} AND objid = $1 AND objsubid = 2
            AND datname = current_database() AND pid <> pg_backend_pid()) AS others`,
      values: [this.#crawl],
    });
    return roll as Roll;
  }
}

async function takeName({ query }: Session, crawl: number, member: string): Promise<boolean> {
  const text = 'SELECT WHERE pg_try_advisory_lock(hashtextextended($1, $2))';
  return (await query({ text, values: [member, crawl] })).length > 0;
}

/** Unlike standard output or /dev/null, a file cannot be shared. */
function isFile(output: string): boolean {
  return output !== '' && (fs.statSync(output, { throwIfNoEntry: false })?.isFile() ?? true);
}
