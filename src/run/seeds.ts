import { UsageError } from '../errors.js';
import type { CommitBatch } from '../frontier/commit-batch.js';
import { admit } from '../frontier/state/admit.js';
import { Trust } from '../http/trust.js';
import { parseRoot, type Root, type Roots } from '../url/root.js';
import type { Stopper } from './stopper.js';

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

/** Commits the roots to the frontier, and gives the trust that typing them has earned their hosts. */
export async function admitRoots(seeds: AsyncIterable<Root[]>, commits: CommitBatch, stopper: Stopper): Promise<Trust> {
  const trust = new Trust();
  for await (const roots of seeds) {
    if (stopper.isStopping) return trust;
    for (const { typed } of roots) trust.add(typed);
    const offers = roots.map(({ url }) => ({ url, depth: 0, parent: null, root: 'typed' as const }));
    await commits.amend((tx) => admit(tx, offers));
  }
  if (commits.state.lastTurn === 0) throw new UsageError('A crawl needs a URL to start from.');
  return trust;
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
