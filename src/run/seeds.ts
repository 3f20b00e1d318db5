import { UsageError } from '../errors.js';
import { parseRoot, type Root, type Roots } from '../url/root.js';

const ROOTS_A_COMMIT = 2000;

/** The roots, parsed a batch at a time. A bad one in an array is refused now, before anything is touched. */
export function readRoots(roots: Roots, keepRoutes: boolean): AsyncIterable<Root[]> {
  const all = typeof roots === 'string' || roots instanceof URL ? [roots] : roots;
  if (!(Symbol.iterator in Object(all) || Symbol.asyncIterator in Object(all))) {
    throw new UsageError('A crawl needs a URL to start from.');
  }
  if (Array.isArray(all)) for (const root of all) parseRoot(root);
  return inBatches(all, keepRoutes);
}

async function* inBatches(roots: Exclude<Roots, string | URL>, keepRoutes: boolean): AsyncGenerator<Root[]> {
  let batch: Root[] = [];
  for await (const root of roots) {
    if (batch.push(parseRoot(root, keepRoutes)) < ROOTS_A_COMMIT) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}
