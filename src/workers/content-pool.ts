import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import pLimit from 'p-limit';
import type { Tinypool } from 'tinypool';
import type { ContentSource, Findings, HtmlContent } from '../html/content.js';
import { type ContentWork, hasWork } from './content-work.js';

export interface ContentTask {
  source: Omit<ContentSource, 'body'>;
  bytes: ArrayBuffer;
  /** What the main thread has found already. */
  known: { title: string; base: string };
}

export interface ContentPool {
  /**
   * Does the built-in work on a page on another thread, so that the stages find it done. It never rejects, and gives
   * undefined where the work is better left to the main thread.
   */
  prepare(content: HtmlContent): Promise<void> | undefined;
  close(): Promise<void>;
}

export interface PoolSize {
  threads?: number;
  /** The threads start once this many bytes of pages have come. */
  startBytes?: number;
  /** For each thread. Node's --max-old-space-size overrides it. */
  heapMb?: number;
}

interface Waiting {
  content: HtmlContent;
  done(): void;
}

// A thread takes a few tenths of a second to load and warm up, in which the main thread would get through this much.
const START_BYTES = 2 * 1024 * 1024;
// A page this large never waits for that, since only a thread can run out of memory and leave the process alive.
const HUGE_PAGE_BYTES = 4 * 1024 * 1024;
// Passing a page to a thread and back costs as much as reading this much of it.
const MIN_PAGE_BYTES = 2048;
// Waking a thread costs more than a small page does, so pages go in batches.
const BATCH_BYTES = 512 * 1024;
// So that a thread has its next batch at hand while the main one is busy.
const BATCHES_PER_THREAD = 2;
// A tree takes up to forty times the size of its page, so large pages take turns however many threads there are.
const MAX_BYTES_OUT = 8 * 1024 * 1024;
// More threads than this would wait for the main one.
const MAX_THREADS = 8;
// Room for the largest tree. The larger a heap may grow, the longer V8 leaves old trees in it.
const HEAP_MB = 1024;

const NO_POOL: ContentPool = { prepare: () => undefined, close: () => Promise.resolve() };

export function openContentPool(work: ContentWork, size: PoolSize = {}): ContentPool {
  if (!hasWork(work)) return NO_POOL;
  const spareCores = availableParallelism() - 1;
  const threads = Math.max(1, Math.min(spareCores, MAX_THREADS));
  const startBytes = spareCores > 0 ? START_BYTES : Number.POSITIVE_INFINITY;
  return new ThreadPool(work, { threads, startBytes, heapMb: HEAP_MB, ...size });
}

function isOutOfMemory(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY';
}

function taskFor(content: HtmlContent): ContentTask {
  const { body, ...source } = content.contentSource;
  return { source, bytes: new Uint8Array(body).buffer, known: { title: content.title, base: content.base } };
}

class ThreadPool implements ContentPool {
  readonly #work: ContentWork;
  readonly #size: Required<PoolSize>;
  readonly #waiting: Waiting[] = [];
  readonly #oneAtATime = pLimit(1);
  #bytesOut = 0;
  #batchesOut = 0;
  #bytesUntilStart: number;
  #pool: Promise<Tinypool> | undefined;
  #isClosed = false;

  constructor({ keywords, keywordIn, fields, rules, each, follow, compares }: ContentWork, size: Required<PoolSize>) {
    this.#work = { keywords, keywordIn, fields, rules, each, follow, compares };
    this.#size = size;
    this.#bytesUntilStart = size.startBytes;
  }

  prepare(content: HtmlContent): Promise<void> | undefined {
    const { length } = content.body;
    if (this.#isClosed || length < MIN_PAGE_BYTES) return undefined;
    this.#bytesUntilStart -= length;
    if (length < HUGE_PAGE_BYTES && this.#bytesUntilStart > 0) return undefined;
    return new Promise((done) => {
      // The pages that arrive in one turn of the event loop make up a batch.
      if (this.#waiting.push({ content, done }) === 1) setImmediate(() => this.#sendBatches());
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#pool?.then((pool) => pool.destroy()).catch(() => {});
  }

  #sendBatches(): void {
    const { threads } = this.#size;
    const share = Math.ceil(this.#waiting.length / threads);
    while (this.#waiting.length > 0 && this.#batchesOut < threads * BATCHES_PER_THREAD) {
      const batch: Waiting[] = [];
      let bytes = 0;
      while (bytes < BATCH_BYTES && batch.length < share && this.#waiting.length > 0) {
        const { length } = (this.#waiting[0] as Waiting).content.body;
        if (this.#bytesOut + bytes > 0 && this.#bytesOut + bytes + length > MAX_BYTES_OUT) break;
        batch.push(this.#waiting.shift() as Waiting);
        bytes += length;
      }
      if (batch.length === 0) return;
      void this.#send(batch, bytes);
    }
  }

  async #send(batch: Waiting[], bytes: number): Promise<void> {
    const pages = batch.map(({ content }) => content);
    this.#batchesOut++;
    this.#bytesOut += bytes;
    try {
      await this.#run(pages);
    } catch (failure) {
      await Promise.all(pages.map((page) => this.#recover(page, failure)));
    }
    this.#batchesOut--;
    this.#bytesOut -= bytes;
    this.#sendBatches();
    for (const { done } of batch) done();
  }

  async #run(pages: HtmlContent[]): Promise<void> {
    if (this.#isClosed) return;
    this.#pool ??= this.#start();
    const pool = await this.#pool;
    if (this.#isClosed) return;
    const tasks = pages.map(taskFor);
    const results: Findings[] = await pool.run(tasks, { transferList: tasks.map(({ bytes }) => bytes) as never });
    for (const [i, page] of pages.entries()) page.adopt(results[i] as Findings);
  }

  /** A thread that dies takes its waiting pages with it, so each is tried again apart from the others. */
  async #recover(content: HtmlContent, failure: unknown): Promise<void> {
    try {
      if (!isOutOfMemory(failure)) throw failure;
      await this.#oneAtATime(() => this.#run([content]));
    } catch (error) {
      // Where threads cannot run at all, as in some bundles, the main thread does all the work.
      if (isOutOfMemory(error)) content.findings.tooLarge = 'Reading the page takes more memory than the heap has.';
      else await this.close();
    }
  }

  async #start(): Promise<Tinypool> {
    const { Tinypool } = await import('tinypool');
    const manifest = createRequire(import.meta.url).resolve('rxcrawl/package.json');
    const pool = new Tinypool({
      filename: path.join(manifest, '../dist/worker/content.js'),
      minThreads: this.#size.threads,
      maxThreads: this.#size.threads,
      concurrentTasksPerWorker: BATCHES_PER_THREAD,
      workerData: this.#work,
      // The program's own flags, such as --input-type, may make no sense for a thread.
      execArgv: [],
      resourceLimits: {
        maxYoungGenerationSizeMb: 48,
        maxOldGenerationSizeMb: this.#size.heapMb,
      },
    });
    return pool.on('error', () => this.close());
  }
}
