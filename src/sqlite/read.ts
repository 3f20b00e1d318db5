import fs from 'node:fs';
import path from 'node:path';
import type { Database } from 'node-sqlite3-wasm';
import { messageOf, RxcrawlError } from '../errors.js';
import { temporaryFolder } from '../store/temporary.js';
import { type SqlValue, sqlite } from './database.js';

/** Returns the rows of a query. */
export type Reader = <Row>(sql: string, values?: SqlValue[]) => Row[];

/** Reads a database without writing to it or beside it. */
export function readDatabase<Result>(file: string, use: (read: Reader) => Result): Result {
  checkFile(file);
  // This build of SQLite locks a file, even to read it, by making a folder beside it. So it is given another path.
  const folder = temporaryFolder();
  const alias = path.join(folder.path, 'read.sqlite');
  let database: Database | undefined;
  try {
    // On Windows, a symbolic link needs a privilege.
    (process.platform === 'win32' ? fs.copyFileSync : fs.symlinkSync)(path.resolve(file), alias);
    const opened = new (sqlite().Database)(alias, { readOnly: true });
    database = opened;
    // One lock serves all the queries, and lets a file that another client has put in WAL mode open.
    opened.exec('PRAGMA locking_mode = EXCLUSIVE');
    return use(<Row>(sql: string, values?: SqlValue[]) => opened.all(sql, values) as Row[]);
  } catch (cause) {
    if (!(cause instanceof sqlite().SQLite3Error)) throw cause;
    throw new RxcrawlError(`${file} cannot be read: ${cause.message}`, { cause });
  } finally {
    database?.close();
    folder.remove();
  }
}

function checkFile(file: string): void {
  const header = Buffer.alloc(16);
  try {
    if (fs.statSync(file).isFile()) {
      const descriptor = fs.openSync(file, 'r');
      fs.readSync(descriptor, header);
      fs.closeSync(descriptor);
    }
  } catch (cause) {
    const isMissing = (cause as NodeJS.ErrnoException).code === 'ENOENT';
    throw new RxcrawlError(isMissing ? `There is no file ${file}.` : `${file} cannot be read: ${messageOf(cause)}`, {
      cause,
    });
  }
  if (header.toString('latin1') === 'SQLite format 3\0') return;
  const advice =
    header.readUInt16BE() === 0x1f8b
      ? 'Unpack it with gunzip.'
      : 'A crawl or an export writes one, given -o NAME.sqlite.';
  throw new RxcrawlError(`${file} is not a SQLite file. ${advice}`);
}
