import fs from 'node:fs';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { messageOf, RxcrawlError } from '../../errors.js';

export type FileContent = string | Buffer | AsyncIterable<Buffer>;

const PARTIAL = '.rxcrawl-partial';

/** A folder in which a file gets its name only once it is whole, and which lets nothing be written outside it. */
export class OutputFolder {
  readonly root: string;
  readonly #realFolders = new LRUCache<string, true>({ max: 1000 });

  constructor(root: string) {
    this.root = root;
    try {
      fs.mkdirSync(root, { recursive: true });
      fs.rmSync(this.pathOf(PARTIAL), { force: true });
    } catch (error) {
      throw cannotWrite(root, error);
    }
  }

  /** A name is a path inside the folder, joined by "/". */
  pathOf(name: string): string {
    return path.join(this.root, name);
  }

  /** One write at a time. `beforeNaming` gets the content's checksum. */
  async write(name: string, content: FileContent, beforeNaming?: (checksum: number) => void): Promise<void> {
    const partial = this.pathOf(PARTIAL);
    const pieces = typeof content === 'string' || Buffer.isBuffer(content) ? [content] : content;
    let checksum = 0;
    try {
      this.#makeFolder(path.posix.dirname(name));
      const descriptor = fs.openSync(partial, 'wx');
      try {
        for await (const piece of pieces) {
          fs.writeFileSync(descriptor, piece);
          checksum = crc32(piece, checksum);
        }
      } finally {
        fs.closeSync(descriptor);
      }
      beforeNaming?.(checksum);
      // This replaces a link, whether symbolic or hard, where writing in place would follow it.
      fs.renameSync(partial, this.pathOf(name));
    } catch (error) {
      fs.rmSync(partial, { force: true });
      throw error instanceof RxcrawlError ? error : cannotWrite(this.pathOf(name), error);
    }
  }

  /** Removes a file that still has this checksum, and any folders that this empties. Tells whether it did. */
  async remove(name: string, checksum: number): Promise<boolean> {
    const file = this.pathOf(name);
    if (!fs.lstatSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    // The name comes from a file that anyone may have edited, and a folder may have become a link.
    if (!fs.realpathSync(file).startsWith(path.join(fs.realpathSync(this.root), path.sep))) return false;
    let found = 0;
    for await (const piece of fs.createReadStream(file)) found = crc32(piece, found);
    if (found !== checksum) return false;
    fs.unlinkSync(file);
    for (let folder = path.posix.dirname(name); folder !== '.'; folder = path.posix.dirname(folder)) {
      try {
        fs.rmdirSync(this.pathOf(folder));
      } catch {
        break;
      }
    }
    return true;
  }

  #makeFolder(name: string): void {
    if (name === '.' || this.#realFolders.get(name)) return;
    this.#makeFolder(path.posix.dirname(name));
    const folder = this.pathOf(name);
    const found = fs.lstatSync(folder, { throwIfNoEntry: false });
    if (found === undefined) fs.mkdirSync(folder);
    else if (!found.isDirectory())
      throw new Error(`${folder} is a ${found.isSymbolicLink() ? 'symbolic link' : 'file'}`);
    this.#realFolders.set(name, true);
  }
}

export function cannotWrite(target: string, error: unknown): RxcrawlError {
  return new RxcrawlError(`Cannot write ${target}: ${messageOf(error)}`, { cause: error });
}
