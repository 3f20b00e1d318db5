// Finds the pages that repeat the page which they name as canonical, as a wiki's redirects do.
import { LRUCache } from 'lru-cache';
import { HtmlContent } from '../../html/content.js';
import { unlessTooLarge } from '../../html/dom/limits.js';
import { readingOptionsOf } from '../../options/content.js';
import { findEntry, readCurrentRow } from '../../rows/read.js';
import { idKey } from '../../rows/schema.js';
import { completeRow } from '../../rows/stored-page.js';
import { canonicalUrl } from '../../url/canonical.js';
import type { RereadPage } from '../reread.js';
import { isSelected } from '../saved-crawl.js';
import type { ExportJob } from './job.js';

/** A copy may have this many words, or this share of its words, that its original lacks, as in "Redirected from Tea". */
const MAX_OWN_WORDS = { count: 12, share: 0.1 };
const MAX_CACHED_CHARACTERS = 8_000_000;
/** A link's target, but not a picture's. */
export const LINK_TARGET: RegExp = /\]\((?<!!\[[^[\]]{0,500}\]\()[^\s()]*\)/g;

/** Sites get `rel=canonical` wrong, so it only says which page to compare with. */
export class CanonicalCopies {
  readonly #job: ExportJob;
  readonly #originals = new LRUCache<string, string>({
    maxSize: MAX_CACHED_CHARACTERS,
    sizeCalculation: ({ length }): number => length + 100,
  });

  constructor(job: ExportJob) {
    this.#job = job;
  }

  /** The URL of the saved page that this page repeats, if there is one. */
  async originalOf({ record, row, content }: RereadPage): Promise<string | undefined> {
    const named = record.kind === 'html' && row.hidden === undefined && content && canonicalOf(content);
    if (!named || named === record.url) return undefined;
    const { store, settings } = this.#job;
    const entry = (await findEntry(store, named))?.entry;
    const other = await readCurrentRow(store, entry);
    const { url, kind, outcome, title } = other?.record ?? record;
    if (other === undefined || url === record.url || kind !== 'html' || outcome !== 'ok') return undefined;
    if (title !== record.title || !isSelected(other, settings)) return undefined;

    let original = this.#originals.get(url);
    if (original === undefined) {
      const { body, headers } = await completeRow(store, idKey(entry?.id as number), other, true);
      const page = body && headers && new HtmlContent({ url, body, headers, ...readingOptionsOf(settings) });
      // An original that may be left out itself cannot stand for its copy.
      const stays = page && !page.noindex && (canonicalOf(page) ?? url) === url;
      original = (stays && unlessTooLarge(() => page.markdown)) || '';
      this.#originals.set(url, original);
    }
    return original !== '' && addsLittle(unlessTooLarge(() => content.markdown) ?? '', original) ? url : undefined;
  }
}

function canonicalOf(content: HtmlContent): string | undefined {
  const canonical = unlessTooLarge(() => content.meta.canonical);
  return canonical ? canonicalUrl(canonical) : undefined;
}

function addsLittle(copy: string, original: string): boolean {
  const linesOf = (markdown: string): string[] => markdown.replace(LINK_TARGET, ']').split('\n');
  const wordsIn = (lines: string[]): number => lines.join(' ').match(/\p{Ideographic}|[\p{L}\p{N}]+/gu)?.length ?? 0;
  const [lines, originalLines] = [linesOf(copy), linesOf(original)];
  const [known, kept] = [new Set(originalLines), new Set(lines)];
  const own = wordsIn(lines.filter((line) => !known.has(line)));
  // A line that is replaced, such as a variant's price, is content, and one that is only added is a notice.
  const replaces = own > 0 && originalLines.some((line) => !kept.has(line));
  const all = wordsIn(lines);
  if (copy === '' || own > all / 2) return false;
  return replaces
    ? own <= (MAX_OWN_WORDS.share / 5) * all
    : own <= Math.max(MAX_OWN_WORDS.count, MAX_OWN_WORDS.share * all);
}
