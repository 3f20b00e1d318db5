// Compares a visit with its URL's earlier one.
import { isDeepStrictEqual } from 'node:util';
import type { Change, CrawlRecord } from '../../operators/types/record.js';
import { likenessOf } from '../frontier/state/likeness.js';
import { digestOf, type Result } from '../frontier/state/schema.js';
import type { StoredPage } from '../frontier/state/stored-page.js';
import { HtmlContent } from '../html/content.js';
import { isGone } from '../http/failure-kind.js';
import { onFirstUse } from '../lazy.js';

const diffLibrary = onFirstUse<typeof import('diff')>('diff');
/** Finding the shortest diff takes the square of this. Past it, the diff replaces every line. */
const MAX_EDITS = 2000;

/** A page at one visit, with its content if that can be read as text. */
export interface Version extends StoredPage {
  content: HtmlContent | undefined;
}

export function earlierVersion(page: StoredPage, contentSelector: string | undefined): Version {
  const { record, headers, body } = page;
  const isText = body && headers && (record.charset !== undefined || page.isAccepted);
  return {
    ...page,
    content: isText ? new HtmlContent({ url: record.url, body, headers, contentSelector }) : undefined,
  };
}

export function compare(before: Version | undefined, now: Version): Pick<Result, 'change' | 'likeness'> {
  const change = changeOf(before, now);
  if (before === undefined || change !== 'changed' || now.record.outcome !== 'ok') return { change };
  const earlier = likenessOf(before, before.content);
  return {
    change,
    likeness: likenessOf(now, now.content).map((each, i) => ({ before: earlier[i] as string, now: each })),
  };
}

/** Undefined where the fetch failed, and so says nothing of the page. */
function changeOf(before: Version | undefined, now: Version): Change | undefined {
  if (before === undefined) return 'new';
  const [earlier, { record }] = [before.record, now];
  if (record.outcome === 'failed') return undefined;
  if (record.outcome === 'http-error') {
    if (earlier.outcome === 'http-error' && earlier.status === record.status) return 'unchanged';
    return isGone(record) ? 'gone' : undefined;
  }
  if (earlier.outcome === 'failed' || earlier.outcome === 'http-error') return 'new';
  if (record.outcome === 'redirect') {
    return earlier.outcome === 'redirect' && earlier.location === record.location ? 'unchanged' : 'changed';
  }
  return earlier.outcome === 'ok' && hasSameData(earlier, record) && hasSameContent(before, now)
    ? 'unchanged'
    : 'changed';
}

function hasSameData(earlier: CrawlRecord, record: CrawlRecord): boolean {
  const [before, now] = [earlier.items, record.items];
  const hasSameItems =
    !before || !now || (before.length === now.length && before.every((item, i) => agree(item, now[i])));
  return hasSameItems && agree(earlier.data ?? {}, record.data ?? {});
}

/** A name that only one of them has comes from a change of selectors, and is no change of the page's. */
function agree(before: unknown, now: unknown): boolean {
  if (!isRow(before) || !isRow(now)) return isDeepStrictEqual(before, now);
  return Object.keys(before).every((name) => !Object.hasOwn(now, name) || isDeepStrictEqual(before[name], now[name]));
}

function isRow(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function hasSameContent(before: Version, now: Version): boolean {
  const digest = before.digest ?? (before.body && digestOf(before.body));
  if (digest === undefined || now.digest === undefined) {
    const validator = before.headers?.etag === undefined ? 'last-modified' : 'etag';
    // A file that was not downloaded has a size only if its server declared one.
    const { bytes = now.record.bytes } = before.record;
    return bytes === now.record.bytes && before.headers?.[validator] === now.headers?.[validator];
  }
  if (digest === now.digest) return true;
  // By the text, so that a new nonce or token in the markup is no change.
  const words = (version: Version): string => textLines(version).join(' ').replace(/\s+/g, ' ');
  return before.content !== undefined && now.content !== undefined && words(before) === words(now);
}

function textLines({ record, content }: Version): string[] {
  if (content === undefined) return [];
  if (record.charset === undefined) return content.html.split(/\r?\n/);
  return [...(record.title ? [`title: ${record.title}`] : []), ...content.comparedText.split('\n')];
}

/** A unified diff of all that `change` goes by: the title, the text, the data and the items. */
export function diffOf(before: Version | undefined, now: Version): string {
  const [old, current] = [before, now].map((version) => (version ? comparedLines(version) : [])) as [
    string[],
    string[],
  ];
  const { url } = now.record;
  const text = (lines: string[]): string => lines.map((line) => `${line}\n`).join('');
  const options = { context: 3, maxEditLength: MAX_EDITS };
  const hunks = diffLibrary().structuredPatch(url, url, text(old), text(current), '', '', options)?.hunks ?? [
    {
      oldStart: 1,
      oldLines: old.length,
      newStart: 1,
      newLines: current.length,
      lines: [...old.map((line) => `-${line}`), ...current.map((line) => `+${line}`)],
    },
  ];
  const patch = {
    oldFileName: url,
    newFileName: url,
    oldHeader: before?.record.fetchedAt,
    newHeader: now.record.fetchedAt,
    hunks,
  };
  return diffLibrary().formatPatch(patch, diffLibrary().FILE_HEADERS_ONLY);
}

function comparedLines(version: Version): string[] {
  const { record, content } = version;
  if (record.outcome === 'redirect') return [`redirect: ${record.location}`];
  if (record.outcome !== 'ok') return [];
  return [
    ...(content ? textLines(version) : [`file: ${record.bytes ?? 0} bytes ${version.digest ?? ''}`.trimEnd()]),
    ...Object.entries(record.data ?? {}).map(([name, value]) => `data.${name}: ${JSON.stringify(value)}`),
    ...(record.items ?? []).map((item) => `item: ${JSON.stringify(item)}`),
  ];
}
