// A store's folder:
//
//   rxcrawl.json  the format
//   state/        a LevelDB database, with all that a commit must change at once
//   pages/        another, with bodies and details
//   files/        the bodies that were too large for memory
//   flushed.json  the number of the last commit that is known to be on the disk
//   damage.json   damage that has been found, until a crawl has taken note of it
//   live.json     a running crawl's totals, since LevelDB admits one process at a time
import fs from 'node:fs';
import path from 'node:path';
import { messageOf, RxcrawlError } from '../../errors.js';
import { checkFormat, FORMAT } from '../store.js';

const FORMAT_FILE = 'rxcrawl.json';
export const FLUSHED_FILE = 'flushed.json';
export const DAMAGE_FILE = 'damage.json';
export const LIVE_FILE = 'live.json';
/** What file managers and file systems leave in a folder that is otherwise empty. */
const LITTER = new Set(['.DS_Store', 'Thumbs.db', 'desktop.ini', 'lost+found']);

export class StoreInUseError extends RxcrawlError {
  constructor(folder: string) {
    super(`The store ${folder} is in use by another crawl.`);
  }
}

/**
 * Checks, before LevelDB touches it, that `folder` is a store that we can read, and returns its format.
 * With `create`, an empty folder becomes a store, and the result is undefined.
 */
export function claimFolder(folder: string, create: boolean): number | undefined {
  const formatFile = path.join(folder, FORMAT_FILE);
  try {
    const names = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => !LITTER.has(name)) : [];
    // An empty format file on its own is from a crawl that was killed as it began.
    const isBlank = names.every((name) => name === FORMAT_FILE && fs.statSync(formatFile).size === 0);
    if (isBlank && !create) throw new RxcrawlError(`There is no saved crawl in ${folder}.`);
    if (isBlank) {
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
      fs.writeFileSync(formatFile, JSON.stringify({ format: FORMAT }), { flush: true });
      return undefined;
    }
    if (!names.includes(FORMAT_FILE)) throw new RxcrawlError(`${folder} is not empty, and is not an rxcrawl store.`);
    return checkFormat(JSON.parse(fs.readFileSync(formatFile, 'utf8')).format, folder);
  } catch (cause) {
    if (cause instanceof RxcrawlError) throw cause;
    const reason = cause instanceof SyntaxError ? `its ${FORMAT_FILE} is damaged` : messageOf(cause);
    throw new RxcrawlError(`${folder} is not a usable store: ${reason}`, { cause });
  }
}

export function upgradeFolder(folder: string): void {
  replaceFile(folder, FORMAT_FILE, JSON.stringify({ format: FORMAT }), { flush: true });
}

/** A reader sees the old text or the new, never a part. */
export function replaceFile(folder: string, name: string, text: string, options: { flush?: boolean } = {}): void {
  const file = path.join(folder, name);
  fs.writeFileSync(`${file}.new`, text, options);
  fs.renameSync(`${file}.new`, file);
}

/** Undefined if the file is absent, or did not survive a power cut. */
export function readJson<T>(folder: string, name: string): T | undefined {
  try {
    return JSON.parse(fs.readFileSync(path.join(folder, name), 'utf8'));
  } catch {
    return undefined;
  }
}
