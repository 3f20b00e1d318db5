import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { crc32 } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { messageOf, RxcrawlError } from '../../errors.js';

export type FileContent = string | Buffer | AsyncIterable<Buffer>;

const PARTIAL = '.rxcrawl-partial-';
const WRITES_IN_FLIGHT = 32;
const MAX_BYTES_IN_BACKGROUND = 1024 * 1024;

// For small files this is much quicker than its twin in fs/promises.
const writeFile = promisify(fs.writeFile);
export const isInMemory = (content: FileContent): content is string | Buffer =>
  typeof content === 'string' || Buffer.isBuffer(content);

/** A folder in which a file gets its name only once it is whole, and which lets nothing be written outside it. */
export class OutputFolder {
  readonly root: string;
  readonly #realFolders = new LRUCache<string, true>({ max: 1000 });
  readonly #writes: Promise<void>[] = [];
  readonly #piece = Buffer.allocUnsafe(256 * 1024);
  #started = 0;
  #failure: Error | undefined;

  constructor(root: string) {
    this.root = root;
    try {
      fs.mkdirSync(root, { recursive: true });
      for (let slot = 0; slot < WRITES_IN_FLIGHT; slot++) fs.rmSync(this.pathOf(PARTIAL + slot), { force: true });
    } catch (error) {
      throw cannotWrite(root, error);
    }
  }

  /** A name is a path inside the folder, joined by "/". */
  pathOf(name: string): string {
    return path.join(this.root, name);
  }

  /**
   * Starts writing a file, once there is room among those in flight. A failure is thrown by a later call or by `flush`.
   * `beforeNaming` gets the content's checksum.
   */
  async write(name: string, content: FileContent, beforeNaming?: (checksum: number) => void): Promise<void> {
    const slot = this.#started++ % WRITES_IN_FLIGHT;
    await this.#writes[slot];
    if (this.#failure !== undefined) return this.flush();
    const partial = this.pathOf(PARTIAL + slot);
    this.#writes[slot] = this.#writeThrough(partial, name, content, beforeNaming).catch((error) => {
      this.#failure ??= error instanceof RxcrawlError ? error : cannotWrite(this.pathOf(name), error);
      return fs.promises.rm(partial, { force: true }).catch(() => {});
    });
    // A large file is read from the store as it is written, so it must not outlive an export that fails.
    if (!isInMemory(content) || content.length > MAX_BYTES_IN_BACKGROUND) await this.#writes[slot];
  }

  async flush(): Promise<void> {
    await Promise.all(this.#writes);
    if (this.#failure !== undefined) throw this.#failure;
  }

  async #writeThrough(
    partial: string,
    name: string,
    content: FileContent,
    beforeNaming?: (checksum: number) => void,
  ): Promise<void> {
    this.#makeFolder(path.posix.dirname(name));
    let checksum = isInMemory(content) ? crc32(content) : 0;
    async function* counted(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
      for await (const chunk of chunks) {
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
    }
    if (isInMemory(content)) await writeFile(partial, content, { flag: 'wx' });
    else await fs.promises.writeFile(partial, counted(content), { flag: 'wx' });
    beforeNaming?.(checksum);
    // This replaces a link, whether symbolic or hard, where writing in place would follow it.
    await fs.promises.rename(partial, this.pathOf(name));
  }

  /** What has this name. A link is `other`, whatever it leads to. */
  kindOf(name: string): 'file' | 'other' | undefined {
    try {
      const found = fs.lstatSync(this.pathOf(name), { throwIfNoEntry: false });
      return found && (found.isFile() ? 'file' : 'other');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined;
      throw cannotWrite(this.pathOf(name), error);
    }
  }

  /** A plain file's bytes. Each piece is valid only until the next is asked for. */
  *piecesOf(name: string): Generator<Buffer> {
    if (this.kindOf(name) !== 'file') return;
    let file: number | undefined;
    try {
      file = fs.openSync(this.pathOf(name), 'r');
      for (let length = fs.readSync(file, this.#piece); length > 0; length = fs.readSync(file, this.#piece))
        yield this.#piece.subarray(0, length);
    } catch (error) {
      throw cannotWrite(this.pathOf(name), error);
    } finally {
      if (file !== undefined) fs.closeSync(file);
    }
  }

  startsWith(name: string, text: string): boolean {
    const [first] = this.piecesOf(name);
    return first?.toString('utf8', 0, Buffer.byteLength(text)) === text;
  }

  checksumOf(name: string): number {
    let checksum = 0;
    for (const piece of this.piecesOf(name)) checksum = crc32(piece, checksum);
    return checksum;
  }

  /** Removes a plain file, and any folders that this empties. Tells whether it did. */
  remove(name: string): boolean {
    const file = this.pathOf(name);
    if (this.kindOf(name) !== 'file') return false;
    // The name comes from a file that anyone may have edited, and a folder may have become a link.
    if (!fs.realpathSync(file).startsWith(path.join(fs.realpathSync(this.root), path.sep))) return false;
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
