import fs from 'node:fs';
import path from 'node:path';
import { exportCrawl, openStore } from '../../src/index.js';
import { crawled } from '../support/crawl.js';
import { scratch } from '../support/scratch.js';
import { serve } from '../support/site.js';

/** Serves `pages` and crawls them into a store. */
export async function savedSite(pages, options = {}) {
  const site = await serve(pages);
  const file = scratch();
  const db = file('db');
  const crawl = (more = {}) => crawled(site.url(), { db, tries: 1, ...options, ...more });
  await crawl();
  const exported = (output, more = {}) =>
    exportFrom(db, { output: typeof output === 'string' ? file(output) : output, ...more });
  return { site, file, db, crawl, exported, hostFolder: site.host.replace(':', '_') };
}

export async function exportFrom(db, options) {
  const saved = await openStore(db);
  return exportCrawl(saved, options).finally(() => saved.close());
}

/** Each file's text by its path inside `folder`. */
export function filesIn(folder, encoding: BufferEncoding = 'utf8') {
  const names = fs
    .readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => fs.lstatSync(path.join(folder, name)).isFile());
  return Object.fromEntries(
    names.map((name) => [name.replaceAll(path.sep, '/'), fs.readFileSync(path.join(folder, name), encoding)]),
  );
}
