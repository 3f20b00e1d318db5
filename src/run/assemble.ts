import { Observable } from 'rxjs';
import type { CrawlRecord } from '../../operators/types/record.js';
import type { CrawlOptions } from '../options/options.js';
import type { Roots } from '../url/root.js';
import { type Pipeline, Run } from './run.js';

/** A cold stream of records. Iterating paces the crawl; subscribing, as ever in RxJS, cannot. */
export type Crawl = Observable<CrawlRecord> & AsyncIterable<CrawlRecord>;

type Start = (ready: () => void) => Run;

/** Runs a pipeline with a frontier, a fetcher and a store, which are opened for each subscription and closed after. */
export function assemble(roots: Roots, options: CrawlOptions, pipeline: Pipeline): Crawl {
  const start: Start = (ready) => new Run(roots, options, pipeline, ready);
  return Object.assign(observe(start), { [Symbol.asyncIterator]: () => iterate(start) });
}

function observe(start: Start): Observable<CrawlRecord> {
  return new Observable((subscriber) => {
    const run = start(() => {
      for (let record = run.outbox.take(); record !== undefined; record = run.outbox.take()) {
        run.outbox.acknowledge();
        subscriber.next(record);
      }
    });
    run.done.then(
      () => subscriber.complete(),
      (error) => subscriber.error(error),
    );
    return () => run.cancel();
  });
}

function iterate(start: Start): AsyncIterableIterator<CrawlRecord> {
  let waiting: (() => void)[] = [];
  let isOver = false;
  const wake = (): void => {
    for (const resolve of waiting) resolve();
    waiting = [];
  };
  const run = start(wake);
  const end = (): void => {
    isOver = true;
    wake();
  };
  run.done.then(end, end);

  // Not a generator, whose `return` would wait behind a `next` that may have long to wait.
  return {
    async next(): Promise<IteratorResult<CrawlRecord>> {
      run.outbox.acknowledge();
      for (;;) {
        const value = run.outbox.take();
        if (value !== undefined) return { done: false, value };
        if (isOver) return run.done.then(() => ({ done: true, value: undefined }));
        await new Promise<void>((resolve) => waiting.push(resolve));
      }
    },
    async return(): Promise<IteratorResult<CrawlRecord>> {
      run.outbox.acknowledge();
      run.cancel();
      await run.done;
      return { done: true, value: undefined };
    },
    [Symbol.asyncIterator](): AsyncIterableIterator<CrawlRecord> {
      return this;
    },
  };
}
