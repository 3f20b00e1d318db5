import path from 'node:path';
import type { Database as Connection, JSValue, Statement } from 'node-sqlite3-wasm';
import { RxcrawlError } from '../errors.js';
import { onFirstUse } from '../lazy.js';
import { temporaryFolder } from '../store/temporary.js';

export type SqlValue = JSValue;

export const sqlite: () => typeof import('node-sqlite3-wasm') = onFirstUse('node-sqlite3-wasm');

/** SQLite's own limit for a table. */
export const MAX_COLUMNS = 2000;

/** C programs end a string at a NUL, so it becomes U+FFFD, as it does in HTML. So does half a surrogate pair. */
export function sqlText(text: string): string {
  return text.replace(/[\0\p{Cs}]/gu, '\uFFFD');
}

export function quoteName(name: string): string {
  return `"${sqlText(name).replaceAll('"', '""')}"`;
}

/**
 * A database that is being built. Tables in the schema `scratch` are on disk too, and are no part of the result.
 * This build of SQLite sorts in memory, so create each index before its rows, and avoid queries that sort.
 */
export class Database {
  readonly #connection: Connection;
  readonly #statements = new Map<string, Statement>();

  constructor(file: string) {
    this.#connection = new (sqlite().Database)(file);
    this.run('ATTACH ? AS scratch', [`${file}-scratch`]);
    // A build that fails is thrown away, so it needs no journal.
    for (const schema of ['main', 'scratch']) {
      this.exec(`PRAGMA ${schema}.journal_mode = OFF; PRAGMA ${schema}.synchronous = OFF`);
    }
    this.exec('PRAGMA cache_size = -16000; BEGIN');
  }

  exec(sql: string): void {
    this.#connection.exec(sql);
  }

  /** Returns the id of the last row that was inserted. */
  run(sql: string, values: SqlValue[]): number {
    return Number(this.#prepared(sql).run(values).lastInsertRowid);
  }

  get<Row>(sql: string, values: SqlValue[]): Row | undefined {
    return this.#prepared(sql).all(values)[0] as Row | undefined;
  }

  close(): void {
    if (!this.#connection.isOpen) return;
    for (const statement of this.#statements.values()) {
      try {
        statement.finalize();
      } catch {
        // A statement that failed throws its error again here.
      }
    }
    this.#connection.close();
  }

  #prepared(sql: string): Statement {
    const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

/** Builds a database in a temporary folder, where a kill leaves nothing for long, and hands the whole file to `use`. */
export async function buildDatabase(
  fill: (database: Database) => Promise<void>,
  use: (file: string) => Promise<void>,
): Promise<void> {
  const folder = temporaryFolder();
  const file = path.join(folder.path, 'export.sqlite');
  let database: Database | undefined;
  try {
    database = new Database(file);
    await fill(database);
    database.exec('COMMIT');
    database.close();
    await use(file);
  } catch (cause) {
    if (!(cause instanceof sqlite().SQLite3Error)) throw cause;
    throw new RxcrawlError(`The SQLite file cannot be built in ${path.dirname(folder.path)}: ${cause.message}`, {
      cause,
    });
  } finally {
    database?.close();
    folder.remove();
  }
}
