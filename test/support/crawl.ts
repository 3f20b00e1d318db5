import { crawl, openStore } from '../../src/index.js';

export const pathOf = (url) => url.replace(/^https?:\/\/[^/]+/, '');

/** Records, with ways to look at them by path. Lists of paths are sorted. */
export function view(records) {
  const paths = (some) => some.map(({ url }) => pathOf(url)).sort();
  return {
    records,
    paths: paths(records),
    ok: paths(records.filter(({ outcome }) => outcome === 'ok')),
    at: (path) => records.findLast(({ url }) => pathOf(url) === path),
  };
}

/** Crawls to the end through the library. */
export async function crawled(roots, options = {}) {
  const records = [];
  let summary;
  const onSummary = (result) => {
    summary = result;
  };
  for await (const record of crawl(roots, { proxy: '', onSummary, ...options })) records.push(record);
  return { ...view(records), summary };
}

/** What a store holds, read with these options. */
export async function savedIn(db, options = {}) {
  const saved = await openStore(db);
  return view(await all(saved.records(options)).finally(() => saved.close()));
}

export async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}
