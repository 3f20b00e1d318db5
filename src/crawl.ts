import { EMPTY, expand, merge, mergeMap, type Observable, of, pipe } from 'rxjs';
import { addFields, commit, dedupe, extract, fetchPage, onlyPages, runStages, save } from '../operators/index.js';
import type { ContextOf, CrawlTypes } from '../operators/types/record.js';
import type { Lease } from '../operators/types/visit.js';
import type { CrawlOptions } from './options/options.js';
import { assemble, type Crawl } from './run/assemble.js';
import type { Roots } from './url/root.js';

/** Crawls from `roots`, once for each subscription or iteration. A record comes out when its visit is committed. */
export function crawl<T extends CrawlTypes = CrawlTypes>(
  roots: Roots<NoInfer<ContextOf<T>>>,
  options: CrawlOptions<T> = {},
): Crawl<T> {
  return assemble(roots, options, ({ frontier, fetcher, store, settings }) => {
    // A visit does all its work in its slot, so a slow stage or disk slows the fetching, and no body outlives it.
    const steps = pipe(
      fetchPage(fetcher),
      onlyPages(settings.keywords.length > 0),
      runStages(settings.stages),
      addFields(settings.fields),
      save(store),
      extract(),
      dedupe(frontier),
      commit(frontier),
    );
    const visit = (lease: Lease): Observable<void> => steps(of(lease));

    // Each finished visit turns the loop, and so does the alarm, when a host is due or the reader catches up.
    // A turn leases only as many URLs as there are free slots: the rest wait on disk, and RxJS queues nothing.
    const turn = (leases: Observable<Lease>, alarm: Observable<void>): Observable<void> =>
      leases === EMPTY ? alarm : merge(leases.pipe(mergeMap(visit, settings.concurrency)), alarm);
    return of(undefined).pipe(expand(() => turn(frontier.lease(), frontier.alarm())));
  });
}
