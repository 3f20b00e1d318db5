import type { Observable } from 'rxjs';
import type { Fetcher } from '../../operators/fetchPage.js';
import { createFetcher } from '../fetch/fetcher.js';
import { type Frontier, StoredFrontier } from '../frontier/frontier.js';
import { Gate } from '../frontier/gate.js';
import type { Journal } from '../frontier/journal.js';
import { openHttpClient } from '../http/client.js';
import { readState } from '../ledger/ledger.js';
import { upkeep } from '../ledger/upkeep.js';
import type { CrawlOptions } from '../options.js';
import { Outbox } from '../output/outbox.js';
import { readSettings, type Settings } from '../settings/settings.js';
import { connect, noteClosing } from '../store/open.js';
import type { Store } from '../store/store.js';
import type { Root, Roots } from '../url/root.js';
import { begin } from './begin.js';
import { finishOutput } from './finish-output.js';
import { type Ending, Monitor } from './monitor.js';
import { planOutput } from './output.js';
import { admitRoots, readRoots } from './seeds.js';
import { Stopper } from './stopper.js';

const PROGRESS_EVERY_MS = 250;
/** After a signal, how long a stream that nobody reads may hold up the end. */
const LAST_WRITE_MS = 1000;

/** What a pipeline is built from. */
export interface Parts {
  frontier: Frontier;
  fetcher: Fetcher;
  store: { readonly keepsPages: boolean };
  settings: Settings;
}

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

    const journal = await this.#crawl(settings, seeds, monitor, pipeline).catch(stopper.fail);
    for (const close of this.#closers.reverse()) await Promise.resolve().then(close).catch(stopper.fail);
    stopper.unwatch();
    if (stopper.failure !== undefined) throw stopper.failure.error;
    if (journal && stopper.ending) settings.onSummary?.(monitor.summary(journal.state, stopper.ending));
  }

  async #crawl(
    settings: Settings,
    seeds: AsyncIterable<Root[]>,
    monitor: Monitor,
    pipeline: Pipeline,
  ): Promise<Journal> {
    const stopper = this.#stopper;
    const { outbox } = this;
    const renderer = settings.render ? await (await import('../render/renderer.js')).openRenderer(settings) : undefined;
    this.#closers.push(() => renderer?.close());
    const crawler = { output: typeof settings.output === 'string' ? settings.output : '' };
    const store = await connect(settings, { crawler, log: settings.log });
    this.#closers.push(() => store.close());

    const state = await readState(store);
    const output = await planOutput(store, settings, state);
    const gate = new Gate(settings);
    const frontier: StoredFrontier = new StoredFrontier({
      settings,
      store,
      gate,
      outbox,
      state,
      committed: (ledger) => monitor.committed(ledger),
      exhausted: () => stopper.end(journal.state.totals.queued > 0 && frontier.isAtPageLimit ? 'max-pages' : 'done'),
      failed: stopper.fail,
    });
    const { journal } = frontier;
    await journal.amend((ledger) => begin(ledger.state, settings, store.crew?.hasPeers() ?? false));
    this.#showProgress(settings, store, monitor, journal);

    const trust = await admitRoots(seeds, journal, stopper);
    if (stopper.isStopping) return journal;
    const client = await openHttpClient(settings, trust);
    this.#closers.push(() => client.close());
    await output.open(outbox);
    this.#closers.push(() => finishOutput(outbox, journal, stopper, store.durable));
    await journal.amend(() => {});
    await output.replay(outbox, () => stopper.isStopping);
    while (journal.state.sweep !== undefined && !stopper.isStopping) await journal.amend(upkeep);
    if (stopper.isStopping) return journal;

    const fetcher = createFetcher({
      settings,
      client,
      store,
      renderer,
      refreshing: journal.state.refresh !== undefined,
      isInScope: (url) => gate.scope.has(url),
      sawRoot: (page) => monitor.sawRoot(page),
      fail: stopper.fail,
    });
    this.#closers.push(() => frontier.stop());
    const keepsPages = store.durable && !settings.testOutside;
    const loop = pipeline({ frontier, fetcher, store: { keepsPages }, settings }).subscribe({
      error: stopper.fail,
      complete: () => stopper.end('done'),
    });
    this.#closers.push(() => loop.unsubscribe());
    await frontier.start();
    await stopper.stopped;
    return journal;
  }

  #showProgress({ onProgress }: Settings, store: Store, monitor: Monitor, journal: Journal): void {
    const show = (): void => {
      const progress = monitor.progress(journal.state);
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
