// The crawlers under test, each saving what it fetches. The peers are used where they are installed.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { here, isInstalled, measure } from './measure.js';

export const RXCRAWL = [process.execPath, here('../../bin/rxcrawl.js')];
export const SAVING = ['--db', 'db', '-o', 'out.jsonl', '-q'];
/** Requests at once to a single site, for every tool. */
export const PARALLEL = 16;

// The manuals link to other sites, which no job may reach.
export const OWN_HOST = ['--exclude', '^(?!http://127\\.0\\.0\\.1:)'];
export const SCRAPING = ['--each', 'h1, h2', '--select', 'name=:scope', '-o', 'out.csv'];

const DEBIAN_PYTHON = '/usr/bin/python3';

export const hasScrapy = spawnSync(DEBIAN_PYTHON, ['-c', 'import scrapy']).status === 0;
export const hasMdream = fs.existsSync(`${process.env.MDREAM_DIR}/node_modules/mdream`);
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

const WGET2 = ['wget2', '-q', '-r', '-l', 'inf', `--max-threads=${PARALLEL}`, '--no-check-certificate'];
const PAGES_ONLY = ['--follow-tags=a/href'];

// 8 means that some link gave an HTTP error.
export const wget2 = (root, flags = PAGES_ONLY) => measure([...WGET2, ...flags, root], { statuses: [0, 8] });

/** Fetches, and then converts with a process for each core. */
export async function wget2WithMdream(root) {
  const cores = os.availableParallelism();
  const fetching = await wget2(root);
  const inParallel = `seq 0 ${cores - 1} | xargs -P ${cores} -I{} "$0" "$1" {} ${cores}`;
  const converting = await measure(['sh', '-c', inParallel, process.execPath, here('programs/mdream.js')], {
    cwd: fetching.cwd,
    env: { MDREAM_DIR: path.resolve(process.env.MDREAM_DIR) },
  });
  // GNU time gives the memory of the largest process alone.
  return { seconds: fetching.seconds + converting.seconds, mb: Math.max(fetching.mb, converting.mb * cores) };
}

export const scrapy = (root) => measure([DEBIAN_PYTHON, here('programs/spider.py'), root, PARALLEL]);

export const crawlee = (root, browser = '') =>
  measure([process.execPath, here('programs/crawlee.js'), root, PARALLEL, browser]);
