import { unescape as percentDecode } from 'node:querystring';
import type { CrawlRecord, ErrorCode } from '../../operators/types/record.js';
import { type Entry, type HostRow, idKey, type RecordRow, type SkipReason } from '../frontier/state/schema.js';
import { isHtml } from '../html/media-type.js';
import { RecentMap } from '../recent-map.js';
import type { StoreReader } from '../store/store.js';
import { canonicalUrl } from '../url/canonical.js';
import { hostOf } from '../url/parts.js';
import type { PageLinks } from './references.js';

export interface Verdict {
  kind: 'broken' | 'blocked' | 'unchecked';
  status: number | null;
  reason: string;
}

/** Where a URL ends up: a problem, or a resource that may have anchors. */
type Target = Verdict | { kind: 'fine'; status: number; anchors: Set<string> | 'none' | 'unread' };

const TARGETS_REMEMBERED = 5000;
/** 999 is how some large sites turn robots away. */
const BLOCKING = new Set([401, 403, 407, 429, 999]);
const OUR_OWN_LIMITS = new Set<ErrorCode>([
  'private-address',
  'robots-unavailable',
  'too-large',
  'stage-error',
  'render-crash',
]);
/** The top of the page, an app's route, and a text fragment name no element. */
const NAMES_NO_ELEMENT = /^(?:top$|$|[/!]|:~:)/i;

const SKIPPED: Record<SkipReason, string> = {
  scope: 'outside the scope',
  exclude: 'left out by --exclude',
  include: 'left out by --include',
  depth: 'beyond --depth',
  robots: 'disallowed by robots.txt',
  logout: 'it would log out',
  action: 'following it would change something',
  trap: 'its path repeats itself',
  'too-long': 'the URL is too long',
};

/** Judges links by what a finished crawl has stored. */
export class Verdicts {
  readonly #store: StoreReader;
  readonly #keepRoutes: boolean;
  readonly #targets = new RecentMap<Target>(TARGETS_REMEMBERED);

  constructor(store: StoreReader, keepRoutes: boolean) {
    this.#store = store;
    this.#keepRoutes = keepRoutes;
  }

  /** Undefined for a link that works. */
  async of(reference: string): Promise<Verdict | undefined> {
    const url = canonicalUrl(reference, undefined, this.#keepRoutes);
    if (url === undefined) {
      return URL.canParse(reference)
        ? unchecked('not http or https')
        : { kind: 'broken', status: null, reason: 'not a valid URL' };
    }
    const target = this.#targets.get(url) ?? (await this.#follow(url, []));
    this.#targets.set(url, target);
    if (target.kind !== 'fine') return target;

    const hash = reference.indexOf('#');
    const fragment = hash === -1 ? '' : (reference.slice(hash + 1).split(':~:', 1)[0] as string);
    const { anchors, status } = target;
    if (anchors === 'none' || NAMES_NO_ELEMENT.test(fragment)) return undefined;
    if (anchors === 'unread')
      return { kind: 'unchecked', status, reason: 'the page is there; fragments outside the scope are not read' };
    if (anchors.has(fragment) || anchors.has(percentDecode(fragment))) return undefined;
    return { kind: 'broken', status, reason: `no element has the id "${percentDecode(fragment)}"` };
  }

  async #follow(url: string, before: string[]): Promise<Target> {
    if (before.includes(url)) return { kind: 'broken', status: null, reason: 'a redirect loop' };
    const entry = await this.#row<Entry>('urls', url);
    if (entry?.reason !== undefined) return unchecked(SKIPPED[entry.reason]);
    const record =
      entry?.id === undefined ? undefined : (await this.#row<RecordRow>('records', idKey(entry.id)))?.record;
    if (record === undefined) return this.#unvisited(url);
    if (record.outcome !== 'redirect') return targetOf(record);

    const next = canonicalUrl(record.location, undefined, this.#keepRoutes);
    if (next === undefined) return unchecked('it redirects to a URL that is not http or https');
    const target = await this.#follow(next, [...before, url]);
    // A redirect's own fragment takes the place of the link's.
    if (target.kind === 'fine') return record.location.includes('#') ? { ...target, anchors: 'none' } : target;
    return before.length > 0 ? target : { ...target, reason: `redirects to ${next}: ${target.reason}` };
  }

  async #unvisited(url: string): Promise<Verdict> {
    const reason = (await this.#row<HostRow>('hosts', hostOf(url)))?.left?.reason;
    const status = Number(/^HTTP (\d+)$/.exec(reason ?? '')?.[1]);
    if (BLOCKING.has(status)) return { kind: 'blocked', status, reason: `HTTP ${status}` };
    return unchecked(reason === undefined ? 'the crawl ended first' : `its host stopped answering: ${reason}`);
  }

  async #row<T>(table: 'urls' | 'records' | 'hosts', key: string): Promise<T | undefined> {
    const [json] = await this.#store.get(table, [key]);
    return json === undefined ? undefined : JSON.parse(json);
  }
}

function unchecked(reason: string): Verdict {
  return { kind: 'unchecked', status: null, reason };
}

function targetOf(record: CrawlRecord): Target {
  if (record.outcome === 'failed') {
    const { code, message } = record.error;
    return {
      kind: OUR_OWN_LIMITS.has(code) ? 'unchecked' : 'broken',
      status: record.status ?? null,
      reason: `${code}: ${message}`,
    };
  }
  const { status } = record;
  if (record.outcome !== 'ok')
    return { kind: BLOCKING.has(status) ? 'blocked' : 'broken', status, reason: `HTTP ${status}` };
  const { anchors } = (record.data ?? {}) as Partial<PageLinks>;
  if (anchors !== undefined) return { kind: 'fine', status, anchors: new Set(anchors) };
  return { kind: 'fine', status, anchors: isHtml(record.contentType) ? 'unread' : 'none' };
}
