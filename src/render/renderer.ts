import os from 'node:os';
import pLimit from 'p-limit';
import { UsageError } from '../errors.js';
import { AssetCache } from './asset-cache.js';
import { findBrowser } from './find-browser.js';
import type { RelayParts } from './relay.js';
import { failure, Rendering } from './rendering.js';
import { TabPool } from './tab-pool.js';
import type { Rendered, Renderer, RenderOptions, RenderRequest } from './types.js';

export type { Rendered, Renderer, RenderOptions, RenderRequest };

/** More than the cores, because a tab spends much of its time waiting. */
const TABS = Math.min(Math.max(2 * os.availableParallelism(), 4), 12);
const CACHE_BYTES = 64 * 1024 * 1024;
const REFUSALS_SHOWN = 3;
const RETRIES_AFTER_BROWSER_DEATH = 2;

class PooledRenderer implements Renderer {
  readonly #pool: TabPool;
  readonly #parts: RelayParts;
  readonly #tabs = pLimit(TABS);
  /** Pages that saw a browser die go one at a time, so that the one that killed it cannot fail the others. */
  readonly #afterCrash = pLimit(1);

  constructor(pool: TabPool, options: RenderOptions) {
    this.#pool = pool;
    let refusals = 0;
    const refused = (request: string): void => {
      const message = `Not sent, because it may change something: ${request}. --allow-actions sends such requests.`;
      options.log[++refusals > REFUSALS_SHOWN ? 'info' : 'warn']?.(message);
    };
    this.#parts = { options, cache: new AssetCache(CACHE_BYTES), refused };
  }

  render(page: RenderRequest): Promise<Rendered> {
    return this.#tabs(async () => {
      let rendered = await this.#attempt(page, false);
      for (let retries = 0; rendered === undefined && retries < RETRIES_AFTER_BROWSER_DEATH; retries++) {
        rendered = await this.#afterCrash(() => this.#attempt(page, true));
      }
      return rendered ?? failure('render-crash', 'the browser died each time that it ran the page');
    });
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  /** Undefined where the browser died. */
  async #attempt(page: RenderRequest, inFreshTab: boolean): Promise<Rendered | undefined> {
    const tab = await this.#pool.take(inFreshTab);
    const inherited = tab.uses > 0;
    const { rendered, tabFailed } = await new Rendering(tab, page, this.#parts).attempt.catch((error) => {
      void tab.close();
      throw error;
    });
    if (rendered.kind !== 'failure') this.#pool.give(tab);
    else if (!(await this.#pool.discard(tab))) return undefined;
    // The tab's previous page may be to blame.
    return tabFailed && inherited ? this.#attempt(page, true) : rendered;
  }
}

/** Starts the browser. Rejects with an RxcrawlError that says what to install, or a UsageError for a bad selector. */
export async function openRenderer(options: RenderOptions): Promise<Renderer> {
  const pool = new TabPool(findBrowser(options.browser), options);
  try {
    const tab = await pool.take(true);
    const { waitFor } = options;
    if (waitFor !== undefined) {
      await tab.evaluate(`void document.querySelector(${JSON.stringify(waitFor)})`).catch((cause) => {
        throw new UsageError(`"${waitFor}" is not a valid CSS selector.`, { cause });
      });
    }
    pool.give(tab);
    return new PooledRenderer(pool, options);
  } catch (error) {
    await pool.close();
    throw error;
  }
}
