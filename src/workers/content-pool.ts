import type { Findings, HtmlContent } from '../html/content.js';
import { type ContentWork, mayHang, type PageInput, planReadings, readPage } from './content-work.js';
import { type PoolOptions, ThreadPool, TimeLimitError } from './pool.js';

export interface ContentPool {
  /**
   * Does the built-in work on a page on another thread, so that the stages find it done. It never rejects, and gives
   * undefined where the work is better left to the main thread. `work` is for a host that has its own, and must be the
   * same object for all the host's pages.
   */
  prepare(content: HtmlContent, work?: ContentWork): Promise<void> | undefined;
  close(): Promise<void>;
}

type Prepare = (content: HtmlContent) => Promise<void> | undefined;

export function openContentPool(
  common: ContentWork & Pick<PoolOptions, 'timeoutMs'>,
  options: PoolOptions = {},
): ContentPool {
  const pool = new ThreadPool({ timeoutMs: common.timeoutMs, ...options });
  const preparers = new WeakMap<ContentWork, Prepare>();
  return {
    prepare(content: HtmlContent, work: ContentWork = common): Promise<void> | undefined {
      if (!preparers.has(work)) preparers.set(work, preparerFor(pool, { ...common, ...work }));
      return preparers.get(work)?.(content);
    },
    close: () => pool.close(),
  };
}

function preparerFor(pool: ThreadPool, work: ContentWork): Prepare {
  const plan = planReadings(work);
  if (plan.length === 0) return () => undefined;
  const runner = pool.runner(readPage, plan);
  const needsThread = mayHang(plan);
  return (content) => {
    const adopt = (findings: Findings | undefined): void => {
      if (findings !== undefined) content.adopt(findings);
    };
    const fail = (error: Error): void => {
      Object.assign(content.findings, { tooLarge: error.message, timedOut: error instanceof TimeLimitError });
    };
    return runner.offer(() => inputOf(content), content.body, needsThread)?.then(adopt, fail);
  };
}

function inputOf(content: HtmlContent): PageInput {
  const { body, ...source } = content.contentSource;
  return { source, known: { title: content.title, base: content.base } };
}
