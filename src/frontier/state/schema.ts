// What the store's tables hold, as JSON. Any change but a new optional field is a change of FORMAT, and needs a
// migration.
//
//   meta       'state' -> State; 'reader NAME' -> Checkpoint
//   urls       URL, or 'sitemap URL' -> Entry: the seen set
//   queue      queueKey(request) -> QueuedRequest
//   hosts      host -> HostRow
//   waiting    host -> '', for each host with queued URLs
//   scope      idKey(n) -> the nth part of the scope
//   shortcuts  URL -> '', where a visited URL has turned up by a shorter path
//   redirects  URL -> Result, held until its chain ends
//   records    idKey(id) -> RecordRow, in order of arrival
//   details    idKey(id) -> Details
//   bodies     idKey(id) -> the decompressed bytes

import type { CrawlRecord, Fields, ResponseHeaders } from '../../../operators/types/record.js';
import type { Hop } from '../../../operators/types/request.js';
import type { QueuedRequest } from './queue.js';
import type { Totals } from './totals.js';

/** Why a URL was passed over. */
export type SkipReason =
  'scope' | 'exclude' | 'include' | 'depth' | 'robots' | 'logout' | 'action' | 'trap' | 'too-long';

/** `typed` by the user, or reached from such a URL by redirects alone. */
export type RootKind = 'typed' | 'redirect';

export interface Entry {
  state: 'skipped' | 'queued' | 'redirecting' | 'done';
  /** By the shortest path known. */
  depth: number;
  /** Left out while the queued request has it. */
  parent?: string | null | undefined;
  root?: RootKind | undefined;
  reason?: SkipReason | undefined;
  /** The queued request that speaks for this URL. */
  turn?: number | undefined;
  /** Its current record. */
  id?: number | undefined;
  /** The refresh in which it was last fetched. */
  round?: number | undefined;
  /** Its last fetch failed in a way that another might not. */
  failed?: true | undefined;
  /** Where it redirects to. */
  onward?: string | undefined;
  /** It hands out cookies and sends the visitor back. Cookies last one run, and this is the last that passed it. */
  gateway?: number | undefined;
  /** Set while a chain is passing through it: the other chains that reached it meanwhile, and await the outcome. */
  followers?: Hop[][] | undefined;
}

export interface HostRow {
  queued: number;
  pages: number;
  failed: number;
  bytes: number;
  /** A URL that answered, to tell a ban from a bad page. */
  canary?: string | undefined;
  /** The run that left this host's URLs queued, and why; with no reason, for a page limit. */
  left?: { run: number; reason?: string | undefined } | undefined;
  /** A pause that outlasts the host's move to another process. */
  paused?: { run: number; until: number } | undefined;
}

export interface RecordRow {
  record: CrawlRecord;
  hasBody?: true | undefined;
  /** `dropped` by a stage, or a failed `refresh` that leaves the earlier record standing. */
  hidden?: 'dropped' | 'refresh' | undefined;
  /** The cluster member whose output has it. */
  by?: string | undefined;
}

export interface Details {
  headers?: ResponseHeaders | undefined;
  /** The links that were followed, kept under a depth limit so that a shorter path can follow them again. */
  links?: string[] | undefined;
}

/** Everything that one visit adds to the saved crawl. */
export interface Result {
  record: CrawlRecord;
  dropped?: boolean | undefined;
  fields?: Partial<Fields> | undefined;
  headers?: ResponseHeaders | undefined;
  body?: Buffer | undefined;
  links?: string[] | undefined;
}

export interface LeftHost {
  host: string;
  reason: string;
}

export interface State {
  /** By flag: the options that decide which pages belong to the crawl, and which may never change. */
  fixed: Record<string, unknown>;
  /** By flag: the options that may change between runs, but which all the workers of one run must share. */
  limits: Record<string, unknown>;
  totals: Totals;
  /** Counts the starts that found no other worker. */
  run: number;
  lastTurn: number;
  lastId: number;
  scopeSize: number;
  /** Queued requests that no page limit holds back. */
  revisits: number;
  waitingHosts: number;
  /** Those of the waiting hosts that this run will not serve. */
  leftHosts: number;
  /** The first few that were left for refusing or staying silent. */
  unreachable: LeftHost[];
  hasShortcuts: boolean;
  /** The scope grew after some URL was skipped for being outside it. */
  widened: boolean;
  /** A pass over all URLs, to queue those that the options now call for. */
  sweep?: { after: string; failed: boolean; robots: boolean } | undefined;
  round: number;
  /** Set until the refresh has run to its end. A null depth is none. */
  refresh?: { depth: number | null; afterId: number } | undefined;
}

/** How far one reader has got through the records. */
export interface Checkpoint {
  delivered: number;
  file?: FileMark | undefined;
}

/** What an output file held when its last record was `after`: its length, and a checksum of its last bytes. */
export interface FileMark {
  path: string;
  after: number;
  length: number;
  tailBytes: number;
  tailCrc: number;
}

const SITEMAP = 'sitemap ';

export function entryKey({ url, sitemap }: Pick<QueuedRequest, 'url' | 'sitemap'>): string {
  return sitemap ? SITEMAP + url : url;
}

export function parseEntryKey(key: string): Pick<QueuedRequest, 'url' | 'sitemap'> {
  return key.startsWith(SITEMAP) ? { url: key.slice(SITEMAP.length), sitemap: true } : { url: key };
}

export function idKey(id: number): string {
  return id.toString(36).padStart(8, '0');
}
