// Writes an export that is one file or a stream.
import fs from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { ReaderGoneError, RxcrawlError, UsageError, writeError } from '../../errors.js';
import type { Format } from './formats.js';

export type Output = string | NodeJS.WritableStream;
export type Chunks = AsyncIterable<string | Buffer> | Iterable<string>;

/** Refuses an output that is sure to fail, so that a crawl can find that out before it starts. */
export function checkOutput({ name, isFolder, isBinary }: Format, output: Output): void {
  if (typeof output !== 'string') {
    if (!isBinary || !('isTTY' in output && output.isTTY)) return;
    throw new UsageError(`--format ${name} holds raw bytes, unfit for a terminal. Name a file with --output.`);
  }
  try {
    let place = path.resolve(output);
    const found = fs.statSync(place, { throwIfNoEntry: false });
    if (found !== undefined && found.isDirectory() !== Boolean(isFolder)) {
      throw new Error(
        `it is ${isFolder ? 'a file' : 'a folder'}, and --format ${name} writes ${isFolder ? 'a folder' : 'a file'}`,
      );
    }
    // A file is replaced by one that is made beside it.
    if (found === undefined || found.isFile()) place = path.dirname(found ? fs.realpathSync(place) : place);
    while (isFolder && !fs.existsSync(place) && place !== path.dirname(place)) place = path.dirname(place);
    fs.accessSync(place, fs.constants.W_OK);
  } catch (cause) {
    throw writeError(output, cause);
  }
}

/** A file gets its name only once it is whole. A stream is left open, and ends quietly if its reader goes away. */
export async function writeChunks(chunks: Chunks, output: Output, gzip = false): Promise<void> {
  const pipeTo = (stream: NodeJS.WritableStream, end: boolean): Promise<void> =>
    gzip ? pipeline(chunks, createGzip(), stream, { end }) : pipeline(chunks, stream, { end });
  try {
    if (typeof output !== 'string') await pipeTo(output, false);
    else await replaceFile(output, (stream) => pipeTo(stream, true));
  } catch (cause) {
    if (cause instanceof RxcrawlError || (cause as NodeJS.ErrnoException).code === undefined) throw cause;
    const error = writeError(typeof output === 'string' ? output : 'The output', cause);
    if (!(error instanceof ReaderGoneError)) throw error;
  }
}

async function replaceFile(name: string, write: (stream: fs.WriteStream) => Promise<void>): Promise<void> {
  const old = fs.statSync(name, { throwIfNoEntry: false });
  // A device or a named pipe cannot be replaced, and a link whose target is yet to be made must stay a link.
  const isSpecial = old === undefined ? fs.lstatSync(name, { throwIfNoEntry: false }) !== undefined : !old.isFile();
  if (isSpecial) return write(fs.createWriteStream(name));
  const file = old === undefined ? name : fs.realpathSync(name);
  // The name is fixed, so that the next export clears what a killed one left.
  const partial = path.join(path.dirname(file), `.${path.basename(file)}.partial`);
  fs.rmSync(partial, { force: true });
  const stream = fs.createWriteStream(partial, { flags: 'wx', mode: old?.mode ?? 0o666, flush: true });
  const closed = new Promise<void>((resolve) => stream.once('close', resolve));
  try {
    // Windows cannot rename or remove a file that is open.
    await write(stream).finally(() => closed);
    fs.renameSync(partial, file);
  } finally {
    fs.rmSync(partial, { force: true });
  }
}

const CHUNK_LENGTH = 64 * 1024;

/** Joins short texts, since each write costs a system call. */
export async function* inChunks<Item>(
  batches: AsyncIterable<readonly Item[]>,
  textOf: (item: Item) => string,
  start = '',
): AsyncGenerator<string> {
  let chunk = start;
  for await (const batch of batches) {
    for (const item of batch) chunk += textOf(item);
    if (chunk.length < CHUNK_LENGTH) continue;
    yield chunk;
    chunk = '';
  }
  if (chunk !== '') yield chunk;
}
