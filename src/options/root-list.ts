import fs from 'node:fs';
import { messageOf, RxcrawlError, UsageError } from '../errors.js';
import { parseRoot } from '../url/root.js';

const LINE = /([^\r\n]*)(?:\r\n?|\n|$)/g;

/**
 * Reads a file of roots, one to a line, with `#` for comments; `-` is standard input.
 * Every line is checked now, so that a bad one is refused before the crawl touches anything.
 */
export async function readRootList(file: string): Promise<Iterable<string>> {
  const name = file === '-' ? 'standard input' : file;
  const text = await readText(file).catch((cause) => {
    throw new RxcrawlError(`${name} cannot be read: ${messageOf(cause)}`, { cause });
  });
  let count = 0;
  for (const [root, line] of rootsIn(text)) {
    try {
      parseRoot(root);
      count++;
    } catch (error) {
      throw new UsageError(`Line ${line} of ${name}: ${messageOf(error)}`);
    }
  }
  if (count === 0) throw new UsageError(`There is no URL in ${name}.`);
  return {
    *[Symbol.iterator](): Iterator<string> {
      for (const [root] of rootsIn(text)) yield root;
    },
  };
}

async function readText(file: string): Promise<string> {
  const bytes = file === '-' ? Buffer.concat(await process.stdin.toArray()) : await fs.promises.readFile(file);
  return (await import('@exodus/bytes/encoding-lite.js')).legacyHookDecode(bytes, 'utf-8');
}

function* rootsIn(text: string): Generator<[root: string, line: number]> {
  let number = 0;
  for (const [, line = ''] of text.matchAll(LINE)) {
    const comment = line.search(/(?:^|\s)#/);
    const bare = (comment === -1 ? line : line.slice(0, comment)).trim();
    // A spreadsheet quotes a cell that has a comma.
    const root = bare.length > 1 && bare.startsWith('"') && bare.endsWith('"') ? bare.slice(1, -1).trim() : bare;
    number++;
    if (root !== '') yield [root, number];
  }
}
