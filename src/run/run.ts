import type { Observable } from 'rxjs';
import { fetchInternal } from '../fetch/internal-requests.js';
import type { FetcherParts } from '../fetch/page-fetcher.js';
import { type Parts, pipelineParts } from '../fetch/pipeline-parts.js';
import type { CommitBatch } from '../frontier/commit-batch.js';
import { StoredFrontier } from '../frontier/frontier.js';
import { maintain } from '../frontier/state/maintenance.js';
import { readState } from '../frontier/state/transaction.js';
import { UrlFilter } from '../frontier/state/url-filter.js';
import { openHttpClient } from '../http/client.js';
import type { CrawlOptions } from '../options/options.js';
import { readSettings, type Settings } from '../options/settings.js';
import { connect, noteClosing } from '../store/open.js';
import type { Store } from '../store/store.js';
import type { Root, Roots } from '../url/root.js';
import { begin } from './begin.js';
import { type Ending, Monitor } from './monitor.js';
import { finishOutput } from './output/finish.js';
import { Outbox } from './output/outbox.js';
import { planOutput } from './output/plan.js';
import { admitRoots, readRoots } from './seeds.js';
import { Stopper } from './stopper.js';

const PROGRESS_EVERY_MS = 250;
/** After a signal, how long a stream that nobody reads may hold up the end. */
const LAST_WRITE_MS = 1000;

/** Gives the crawl's loop. What it emits is ignored: records come out when their visits are committed. */
export type Pipeline = (parts: Parts) => Observable<unknown>;

/** One subscription to a crawl: opens what the pipeline needs, runs it until there is cause to stop, and closes all. */
export class Run {
  readonly outbox: Outbox;
  /** Settles once everything is closed. */
  readonly done: Promise<void>;
  readonly #stopper = new Stopper((ending) => this.#hurry(ending));
  /** Run in reverse. */
  readonly #closers: (() => unknown)[] = [];
  #settings: Settings | undefined;

  constructor(roots: Roots, options: CrawlOptions, pipeline: Pipeline, ready: () => void) {
    this.outbox = new Outbox({ ready, failed: this.#stopper.fail });
    this.done = this.#run(roots, options, pipeline);
  }

  /** The reader has gone. */
  cancel(): void {
    this.#stopper.end('closed');
    noteClosing(this.#settings?.db, this.done);
  }

  async #run(roots: Roots, options: CrawlOptions, pipeline: Pipeline): Promise<void> {
    const stopper = this.#stopper;
    const settings = readSettings(options);
    const seeds = readRoots(roots, settings.render);
    const monitor = new Monitor(settings);
    this.#settings = settings;
    stopper.watch(settings.signal, settings.maxTimeMs);

    const commits = await this.#crawl(settings, seeds, monitor, pipeline).catch(stopper.fail);
    for (const close of this.#closers.reverse()) await Promise.resolve().then(close).catch(stopper.fail);
    stopper.unwatch();
    if (stopper.failure !== undefined) throw stopper.failure.error;
    if (commits && stopper.ending) settings.onSummary?.(monitor.summary(commits.state, stopper.ending));
  }

  async #crawl(
    settings: Settings,
    seeds: AsyncIterable<Root[]>,
    monitor: Monitor,
    pipeline: Pipeline,
  ): Promise<CommitBatch> {
    const stopper = this.#stopper;
    const { outbox } = this;
    const renderer = settings.render ? await (await import('../render/renderer.js')).openRenderer(settings) : undefined;
    this.#closers.push(() => renderer?.close());
    const crawler = { output: typeof settings.output === 'string' ? settings.output : '' };
    const store = await connect(settings, { crawler, log: settings.log });
    this.#closers.push(() => store.close());

    const state = await readState(store);
    const output = await planOutput(store, settings, state);
    const filter = new UrlFilter(settings);
    const frontier: StoredFrontier = new StoredFrontier({
      settings,
      store,
      filter,
      outbox,
      state,
      committed: (tx) => monitor.committed(tx),
      exhausted: () => stopper.end(commits.state.totals.queued > 0 && frontier.isAtPageLimit ? 'max-pages' : 'done'),
      failed: stopper.fail,
    });
    const { commits } = frontier;
    await commits.amend((tx) => begin(tx.state, settings, store.cluster?.hasPeers() ?? false));
    this.#showProgress(settings, store, monitor, commits);

    const trust = await admitRoots(seeds, commits, stopper);
    if (stopper.isStopping) return commits;
    const client = await openHttpClient(settings, trust);
    this.#closers.push(() => client.close());
    await output.open(outbox);
    this.#closers.push(() => finishOutput(outbox, commits, stopper, store.durable));
    await commits.amend(() => {});
    await output.replay(outbox, () => stopper.isStopping);
    while (commits.state.sweep !== undefined && !stopper.isStopping) await commits.amend(maintain);
    if (stopper.isStopping) return commits;

    const parts: FetcherParts = {
      settings,
      client,
      store,
      renderer,
      refreshing: commits.state.refresh !== undefined,
      filter,
      sawRoot: (page) => monitor.sawRoot(page),
      fail: stopper.fail,
    };
    this.#closers.push(() => frontier.stop());
    const loop = pipeline(pipelineParts(frontier, parts)).subscribe({
      error: stopper.fail,
      complete: () => stopper.end('done'),
    });
    this.#closers.push(() => loop.unsubscribe());
    await frontier.start((slot) => fetchInternal(parts, slot));
    await stopper.stopped;
    return commits;
  }

  #showProgress({ onProgress }: Settings, store: Store, monitor: Monitor, commits: CommitBatch): void {
    const show = (): void => {
      const progress = monitor.progress(commits.state);
      if (store.durable) store.publish?.(JSON.stringify(progress));
      onProgress?.(progress);
    };
    const timer = setInterval(() => Promise.resolve().then(show).catch(this.#stopper.fail), PROGRESS_EVERY_MS);
    this.#closers.push(() => clearInterval(timer));
    show();
  }

  /** Decides how long the records that are still undelivered may wait for their reader. */
  #hurry(ending: Ending | undefined): void {
    if (ending === 'closed') this.outbox.abandon();
    else if (ending === 'signal' && typeof this.#settings?.output === 'object') {
      setTimeout(() => this.outbox.abandon(), LAST_WRITE_MS).unref();
    }
  }
}
