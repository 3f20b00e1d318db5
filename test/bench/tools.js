// The crawlers under test, each saving what it fetches. The peers are used where they are installed.
import fs from 'node:fs';
import { here, isInstalled, measure } from './measure.js';

export const RXCRAWL = [process.execPath, here('../../bin/rxcrawl.js')];
export const SAVING = ['--db', 'db', '-o', 'out.jsonl', '-q'];
/** Requests at once to a single site, for every tool. */
export const PARALLEL = 16;

export const hasWget2 = isInstalled('wget2');
export const hasCrawlee = fs.existsSync(`${process.env.CRAWLEE_DIR}/node_modules/crawlee`);

/** Runs the command, and checks how many pages it saved. */
export async function rxcrawl(args, pages, options = {}) {
  const run = await measure([...(options.prefix ?? []), ...RXCRAWL, ...args, ...SAVING], options);
  let saved = 0;
  for await (const line of (await fs.promises.open(`${run.cwd}/out.jsonl`)).readLines())
    saved += line.includes('"outcome":"ok"');
  if (pages !== undefined && saved !== pages) throw new Error(`rxcrawl saved ${saved} of ${pages} pages`);
  return { ...run, saved };
}

export const library = (root) => measure([process.execPath, here('programs/library.js'), root, PARALLEL]);

export function wget2(root) {
  const flags = [
    '-q',
    '-r',
    '-l',
    'inf',
    `--max-threads=${PARALLEL}`,
    '--follow-tags=a/href',
    '--no-check-certificate',
  ];
  // 8 means that some link gave an HTTP error.
  return measure(['wget2', ...flags, root], { statuses: [0, 8] });
}

export const crawlee = (root, browser = '') =>
  measure([process.execPath, here('programs/crawlee.js'), root, PARALLEL, browser]);
