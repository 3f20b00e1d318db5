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
  known: [string, unknown][];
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

// A thread takes a few tenths of a second to load and warm up, in which the main thread would get through this much.
const START_BYTES = 16 * 1024 * 1024;
// Passing a page to a thread and back costs as much as reading this much of it.
const MIN_PAGE_BYTES = 2048;
// More threads than this would wait for the main one.
const MAX_THREADS = 8;
// So that a thread has its next page at hand while the main one is busy.
const TASKS_PER_THREAD = 4;
const HEAP_MB = 1536;

const NO_POOL: ContentPool = { prepare: () => undefined, close: () => Promise.resolve() };

export function openContentPool(work: ContentWork, size: PoolSize = {}): ContentPool {
  const threads = Math.min(availableParallelism() - 1, MAX_THREADS);
  const sized = { threads, startBytes: START_BYTES, heapMb: HEAP_MB, ...size };
  return sized.threads > 0 && hasWork(work) ? new ThreadPool(work, sized) : NO_POOL;
}

function isOutOfMemory(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY';
}

class ThreadPool implements ContentPool {
  readonly #work: ContentWork;
  readonly #size: Required<PoolSize>;
  /** A page is copied only when its turn has come. */
  readonly #inTurn: ReturnType<typeof pLimit>;
  readonly #oneAtATime = pLimit(1);
  #bytesUntilStart: number;
  #pool: Promise<Tinypool> | undefined;
  #isClosed = false;

  constructor({ keywords, keywordIn, fields, rules, each, follow, compares }: ContentWork, size: Required<PoolSize>) {
    this.#work = { keywords, keywordIn, fields, rules, each, follow, compares };
    this.#size = size;
    this.#inTurn = pLimit(size.threads * TASKS_PER_THREAD);
    this.#bytesUntilStart = size.startBytes;
  }

  prepare(content: HtmlContent): Promise<void> | undefined {
    const { length } = content.body;
    this.#bytesUntilStart -= length;
    if (this.#isClosed || this.#bytesUntilStart > 0 || length < MIN_PAGE_BYTES) return undefined;
    return this.#inTurn(() => this.#run(content)).catch((error) => this.#recover(content, error));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#pool?.then((pool) => pool.destroy()).catch(() => {});
  }

  async #run(content: HtmlContent): Promise<void> {
    if (this.#isClosed) return;
    this.#pool ??= this.#start();
    const pool = await this.#pool;
    if (this.#isClosed) return;
    const { body, ...source } = content.contentSource;
    const bytes = new Uint8Array(body).buffer;
    const known: ContentTask['known'] = [
      ['title', content.title],
      ['base', content.base],
    ];
    const findings: Findings = await pool.run({ source, bytes, known }, { transferList: [bytes] as never });
    content.adopt(findings);
  }

  /** A thread that dies takes its waiting pages with it, so each is tried again apart from the others. */
  async #recover(content: HtmlContent, failure: unknown): Promise<void> {
    try {
      if (!isOutOfMemory(failure)) throw failure;
      await this.#oneAtATime(() => this.#run(content));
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
      concurrentTasksPerWorker: TASKS_PER_THREAD,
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
