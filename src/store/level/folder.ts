import fs from 'node:fs';
import path from 'node:path';
import { messageOf, RxcrawlError } from '../../errors.js';
import { FORMAT } from '../store.js';

const MARKER = 'rxcrawl.json';
/** The running crawl's totals, since LevelDB admits one process at a time. */
export const LIVE_FILE = 'live.json';
/** What file managers and file systems leave in a folder that is otherwise empty. */
const LITTER = new Set(['.DS_Store', 'Thumbs.db', 'lost+found']);

export class StoreInUseError extends RxcrawlError {
  constructor(folder: string) {
    super(`The store ${folder} is in use by another crawl.`);
  }
}

/** Checks, before LevelDB touches it, that `folder` is a store that we can read, or with `create` may become one. */
export function claimFolder(folder: string, create: boolean): void {
  const marker = path.join(folder, MARKER);
  try {
    const names = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => !LITTER.has(name)) : [];
    // An empty marker on its own is from a crawl that was killed as it began.
    const isBlank = names.every((name) => name === MARKER && fs.statSync(marker).size === 0);
    if (isBlank && create) {
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
      fs.writeFileSync(marker, `${JSON.stringify({ format: FORMAT })}\n`);
    } else if (isBlank) throw new RxcrawlError(`There is no saved crawl in ${folder}.`);
    else if (!names.includes(MARKER)) throw new RxcrawlError(`${folder} is not empty, and is not an rxcrawl store.`);
    else checkFormat(JSON.parse(fs.readFileSync(marker, 'utf8')).format, folder);
  } catch (cause) {
    if (cause instanceof RxcrawlError) throw cause;
    throw new RxcrawlError(`${folder} is not a usable store: ${messageOf(cause)}`, { cause });
  }
}

export function checkFormat(format: unknown, name: string): void {
  if (format === 1 || format === FORMAT) return;
  if (typeof format !== 'number' || format < FORMAT) throw new RxcrawlError(`${name} is not an rxcrawl store.`);
  throw new RxcrawlError(`The store ${name} has format ${format}, from a newer rxcrawl; this one reads ${FORMAT}.`);
}
