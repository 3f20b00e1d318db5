// A SQLite file grows in blocks, so a small one is as large with one page as with twenty. Its header holds a count.
import fs from 'node:fs';

const APPLICATION_ID = Buffer.from('rxcr').readInt32BE();
const USER_VERSION_AT = 60;
const APPLICATION_ID_AT = 68;

/** The SQL that marks a file as ours, with the number of its items and of its pages that were fetched. */
export function countPragmas(count: number): string {
  return `PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${count}`;
}

/** How much one output holds, as a share of what an earlier output holds. */
export function shareOf(file: string, earlier: string): number {
  const [count, earlierCount] = [countIn(file), countIn(earlier)];
  if (count !== undefined && earlierCount) return count / earlierCount;
  return fs.statSync(file).size / fs.statSync(earlier).size;
}

function countIn(file: string): number | undefined {
  const header = Buffer.alloc(APPLICATION_ID_AT + 4);
  const descriptor = fs.openSync(file, 'r');
  try {
    fs.readSync(descriptor, header);
  } finally {
    fs.closeSync(descriptor);
  }
  return header.readInt32BE(APPLICATION_ID_AT) === APPLICATION_ID ? header.readInt32BE(USER_VERSION_AT) : undefined;
}
