import { serialize } from './serialize.js';
import { type Watcher, watch } from './watch.js';

/** How long to wait in the page before looking. */
export type Wait = 'quiet' | 'found' | 'none';

export type Snapshot = { kind: 'page'; html: string } | { kind: 'unparsed' | 'unmatched' | 'too-large' };

export interface Look {
  wait: Wait;
  url: string;
  selector: string | undefined;
  maxLength: number;
}

function install(watcher: Watcher, serializeDocument: typeof serialize, name: string): void {
  async function look({ wait, url, selector, maxLength }: Look): Promise<Snapshot> {
    if (wait === 'quiet') await watcher.quiet();
    if (wait === 'found' && selector !== undefined) await watcher.found(selector);
    if (document.readyState === 'loading') return { kind: 'unparsed' };
    if (selector !== undefined && !watcher.has(selector)) return { kind: 'unmatched' };
    const html = serializeDocument(url);
    return html.length > maxLength ? { kind: 'too-large' } : { kind: 'page', html };
  }
  Object.defineProperty(window, name, { value: look });
}

const ENTRY = '__rxcrawlLook';

/** Runs in each new document. */
export const PRELUDE: string = `if (window === top) (${install})((${watch})(), ${serialize}, '${ENTRY}')`;

/** An expression that gives a promise of a Snapshot. */
export function lookExpression(look: Look): string {
  return `${ENTRY}(${JSON.stringify(look)})`;
}
