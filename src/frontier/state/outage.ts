// A site in trouble looks, page by page, like one that has changed. So a result that would replace a saved page is held
// until the run ends, and is then judged together with the rest of its host's. The rows of the table `held`:
//
//   'answer HOST FINGERPRINT' -> AnswerRow
//   'page ENTRY-KEY'          -> Result
//   'root ENTRY-KEY'          -> true, for a root that redirects
//   'site HOST'               -> SiteRow

import { failed } from '../../../operators/failure.js';
import type { CrawlRecord } from '../../../operators/types/record.js';
import { isGone } from '../../http/failure-kind.js';
import { hostOf } from '../../url/parts.js';
import { enqueue } from './admit.js';
import { releaseBodies, storeBodies } from './bodies.js';
import type { HostRow } from './host-rows.js';
import { likenessOf } from './likeness.js';
import { currentRow, isFailure, markDone, saveBeside, saveResult } from './save-result.js';
import { type Entry, idKey, type Likeness, parseEntryKey, type Result } from './schema.js';
import { readStoredPage } from './stored-page.js';
import type { Transaction } from './transaction.js';

/** So many pages with one answer are an outage, and so is half of a smaller site. */
const MANY_PAGES = 10;
/** The root is asked again when this many pages are gone, and again at each fourfold. */
const FIRST_ROOT_CHECK = 4;
const ROWS_AT_ONCE = 100;
const PASSWORD_FIELD = /<input\b[^<>]*\btype=["']?password/i;

interface SiteRow {
  hasHealthyRoot?: boolean;
  rootFailure?: string;
  /** The entry of a root that gave a page. */
  rootKey?: string;
  gone?: number;
  outage?: string;
}

/** The pages that now give one answer. */
interface AnswerRow {
  count: number;
  /** What the first of them was before, and whether any other was something else. */
  before: string;
  wereUnlike: boolean;
}

/** Saves a visit's result, or holds it if it would replace a saved page with something else. */
export async function saveOrHold(tx: Transaction, key: string, entry: Entry, result: Result): Promise<void> {
  if (entry.root && tx.state.round > 0) await noteRoot(tx, key, entry, result.record);
  if (entry.id === undefined) return saveResult(tx, key, entry, result);
  await takeHeld(tx, key).then((superseded) => releaseBodies(tx, superseded?.stored ?? {}));
  if (!(await isDoubtful(tx, entry, result))) return saveResult(tx, key, entry, result);

  const stored = await storeBodies(tx, result, idKey(++tx.state.lastId));
  markDone(tx, key, entry);
  put(tx, `page ${key}`, { ...result, stored, body: undefined, source: undefined });
  if (isGone(result.record)) await countGone(tx, hostOf(key));
}

async function isDoubtful(tx: Transaction, entry: Entry, { record, change, dropped }: Result): Promise<boolean> {
  const earlier = await currentRow(tx, entry);
  if (tx.settings.force || entry.isLost || earlier?.record.outcome !== 'ok' || change === 'unchanged') return false;
  if (entry.root && record.outcome !== 'ok') return true;
  return !(dropped && earlier.hidden) && !(record.asset && record.outcome !== 'ok') && !isStageError(record);
}

async function noteRoot(tx: Transaction, key: string, entry: Entry, record: CrawlRecord): Promise<void> {
  if (hasContent(record)) await noteSite(tx, hostOf(key), { rootKey: key });
  if (entry.root !== 'typed') return;
  if (record.outcome === 'redirect') put(tx, `root ${key}`, true);
  else await noteRootHealth(tx, hostOf(key), hasContent(record) ? undefined : describe(record));
}

function noteRootHealth(tx: Transaction, host: string, rootFailure: string | undefined): Promise<SiteRow> {
  if (rootFailure === undefined) tx.state.rootFetched = true;
  return noteSite(tx, host, rootFailure === undefined ? { hasHealthyRoot: true } : { rootFailure });
}

/** The root was fetched first, and the site may have failed since. */
async function countGone(tx: Transaction, host: string): Promise<void> {
  const site = await noteSite(tx, host, {});
  site.gone = (site.gone ?? 0) + 1;
  const { rootKey, gone } = site;
  if (rootKey === undefined || gone < FIRST_ROOT_CHECK || Math.log2(gone) % 2 !== 0) return;
  const root = await tx.urls.fetch(rootKey);
  if (root?.state !== 'done' || root.carried?.method) return;
  root.isRootCheck = true;
  enqueue(tx, rootKey, root);
}

/** robots.txt has kept a saved page from being fetched again. */
export function noteDisallowed({ state }: Transaction, key: string, entry: Entry): void {
  if (state.refresh === undefined) return;
  if (state.changes) state.changes.failed = (state.changes.failed ?? 0) + 1;
  if (entry.root === 'typed') state.outage ??= `${hostOf(key)}: its robots.txt now disallows ${key}`;
}

export async function endRootCheck(tx: Transaction, key: string, entry: Entry, record: CrawlRecord): Promise<void> {
  entry.isRootCheck = undefined;
  markDone(tx, key, entry);
  if (!hasContent(record)) await noteSite(tx, hostOf(key), { outage: `its root failed: ${describe(record)}` });
}

/** The passes over the table, in order. The last waits for the refresh to be complete. */
const STEPS: { from: string; to: string; work(tx: Transaction, key: string): Promise<void> }[] = [
  { from: 'page ', to: 'page!', work: (tx, key) => weighPage(tx, key.slice('page '.length)) },
  { from: 'root ', to: 'root!', work: (tx, key) => weighRoot(tx, key.slice('root '.length)) },
  { from: 'page ', to: 'page!', work: (tx, key) => decide(tx, key.slice('page '.length)) },
  { from: '', to: '~', work: async (tx, key) => tx.held.set(key, undefined) },
];

/** Does a bounded piece of the work of deciding on the held results. Tells whether there is more. */
export async function reviewHeld(tx: Transaction, isComplete: boolean): Promise<boolean> {
  const { review } = tx.state;
  const step = review && STEPS.slice(0, isComplete ? undefined : -1)[review.step];
  if (review === undefined || step === undefined) {
    if (isComplete) tx.state.review = undefined;
    return false;
  }
  const rows = await tx.update.range('held', {
    after: review.after || step.from,
    before: step.to,
    limit: ROWS_AT_ONCE,
  });
  for (const [key, json] of rows) {
    tx.held.learn(key, json);
    await step.work(tx, key);
  }
  const last = rows.length < ROWS_AT_ONCE ? undefined : rows.at(-1)?.[0];
  tx.state.review = last === undefined ? { step: review.step + 1, after: '' } : { step: review.step, after: last };
  return true;
}

async function weighPage(tx: Transaction, key: string): Promise<void> {
  const result = tx.held.get(`page ${key}`) as Result;
  const host = hostOf(key);
  const [json = '{}'] = await tx.update.get('hosts', [host]);
  const half = ((JSON.parse(json) as Partial<HostRow>).pages ?? 0) / 2;
  const { answers, cause, needsHalf } = await evidenceOf(tx, key, result);
  for (const { before, now } of answers) {
    if (before === now) continue;
    const rowKey = `answer ${host} ${now}`;
    const row = ((await tx.held.fetch(rowKey)) as AnswerRow | undefined) ?? { count: 0, before, wereUnlike: false };
    row.count++;
    row.wereUnlike ||= before !== row.before;
    tx.held.set(rowKey, row);
    if (!row.wereUnlike || row.count < (needsHalf ? half : Math.min(MANY_PAGES, half))) continue;
    await noteSite(tx, host, { outage: `${row.count} different pages now ${cause}` });
  }

  // A server's default page or a parked domain: another front page, and nothing behind it.
  const { gone = 0, rootKey } = ((await tx.held.fetch(`site ${host}`)) ?? {}) as SiteRow;
  if (key !== rootKey || gone < FIRST_ROOT_CHECK || gone <= half) return;
  const earlier = await currentRow(tx, (await tx.urls.fetch(key)) as Entry);
  const { title } = result.record;
  if (title && title !== earlier?.record.title) {
    await noteSite(tx, host, { outage: `its root is now called "${title}", and ${gone} of its pages are gone` });
  }
}

interface Evidence {
  answers: Likeness[];
  cause: string;
  /** Healthy sites give this answer for many pages, so it counts only for half of them. */
  needsHalf?: boolean;
}

async function evidenceOf(tx: Transaction, key: string, { record, likeness = [] }: Result): Promise<Evidence> {
  if (record.outcome === 'redirect') return evidenceOfRedirect(tx, key, record);
  if (!isFailure(record)) return { answers: likeness, cause: `show "${record.title ?? ''}"` };
  const now = record.outcome === 'failed' ? record.error.code : `HTTP ${record.status}`;
  return { answers: [{ before: key, now }], cause: `fail with ${now}`, needsHalf: true };
}

/** A permanent redirect is believed, unless it ends at a login form, or where the root has just gone too. */
async function evidenceOfRedirect(
  tx: Transaction,
  key: string,
  record: CrawlRecord & { location: string },
): Promise<Evidence> {
  const cause = `redirect to ${record.location}`;
  const end = await chainEnd(tx, key);
  const page = end.entry?.id === undefined ? undefined : await readStoredPage(tx.update, end.entry.id);
  const asksForLogin = !end.entry?.root && PASSWORD_FIELD.test(page?.body?.toString('latin1') ?? '');
  const needsHalf = isPermanent(record) && !asksForLogin;
  // The page that led to a root's target is that root, and it is held if it used to have a page of its own.
  const followsRoot = end.entry?.root === 'redirect' && (await tx.held.fetch(`page ${end.entry.parent}`)) !== undefined;
  if (needsHalf && !followsRoot) return { answers: [], cause };
  const held = (await tx.held.fetch(`page ${end.key}`)) as Result | undefined;
  const fingerprints = held?.likeness?.map(({ now }) => now) ?? (page && likenessOf(page));
  // Where there is no page to go by, a login at another site is still one path with many queries.
  return { answers: (fingerprints ?? end.key.split('?', 1)).map((now) => ({ before: key, now })), cause, needsHalf };
}

async function weighRoot(tx: Transaction, key: string): Promise<void> {
  const end = await chainEnd(tx, key);
  const failure = end.works ? undefined : `${key} redirects to ${parseEntryKey(end.key).url}, which does not work`;
  for (const host of [hostOf(key), hostOf(end.key)]) await noteRootHealth(tx, host, failure);
}

async function decide(tx: Transaction, key: string): Promise<void> {
  const result = tx.held.get(`page ${key}`) as Result;
  const entry = (await tx.urls.fetch(key)) as Entry;
  const { record } = result;
  const site = ((await tx.held.fetch(`site ${hostOf(key)}`)) ?? {}) as SiteRow;
  const outage =
    site.outage ?? (site.hasHealthyRoot ? undefined : site.rootFailure && `its root failed: ${site.rootFailure}`);
  const isDeadEnd = record.outcome === 'redirect' && !(await chainEnd(tx, key)).works;
  tx.held.set(`page ${key}`, undefined);
  // Queued again meanwhile, so a newer result is on its way.
  if (entry.state !== 'done') return releaseBodies(tx, result.stored ?? {});
  if (tx.settings.force || (outage === undefined && !isDeadEnd)) return saveResult(tx, key, entry, result);

  if (outage !== undefined) tx.state.outage ??= `${hostOf(key)}: ${outage}`;
  const message = `the saved page is kept, because ${outage ?? 'it redirects to a page that does not work'}`;
  const { url, parent, depth, status, tries, fetchedAt, durationMs } = record;
  const bare = { url, parent, depth, outcome: 'failed', status, tries, fetchedAt, durationMs } as CrawlRecord;
  entry.onward = undefined;
  entry.failed = isFailure(record) || undefined;
  tx.urls.set(key, entry);
  const told = isFailure(record) ? record : failed(bare, 'outage', message);
  return saveBeside(tx, entry, { record: told, dropped: result.dropped, stored: result.stored });
}

/** Where an entry's redirects end. A target that the crawl may not fetch is taken to work. */
async function chainEnd(tx: Transaction, start: string): Promise<{ key: string; entry?: Entry; works: boolean }> {
  let key = start;
  let entry = await tx.urls.fetch(key);
  for (let hop = 0; entry?.onward !== undefined && hop <= tx.settings.maxRedirects; hop++) {
    key = entry.onward;
    entry = await tx.urls.fetch(key);
  }
  if (entry?.state !== 'done') return { key, entry, works: entry?.state === 'skipped' };
  const held = (await tx.held.fetch(`page ${key}`)) as Result | undefined;
  // A failed fetch that left a record standing is the later of the two.
  const latest = held ?? (await tx.records.fetch(idKey(Math.max(entry.id ?? 0, entry.failedId ?? 0))));
  return { key, entry, works: latest !== undefined && hasContent(latest.record) };
}

async function takeHeld(tx: Transaction, key: string): Promise<Result | undefined> {
  const result = tx.state.review && ((await tx.held.fetch(`page ${key}`)) as Result | undefined);
  if (result !== undefined) tx.held.set(`page ${key}`, undefined);
  return result;
}

async function noteSite(tx: Transaction, host: string, note: SiteRow): Promise<SiteRow> {
  const site = Object.assign((await tx.held.fetch(`site ${host}`)) ?? {}, note);
  put(tx, `site ${host}`, site);
  return site;
}

/** A review that was under way starts again, so that it misses no row. */
function put(tx: Transaction, key: string, row: unknown): void {
  tx.held.set(key, row);
  tx.state.review = { step: 0, after: '' };
}

function hasContent(record: CrawlRecord): boolean {
  return record.outcome === 'ok' || isStageError(record);
}

function isStageError(record: CrawlRecord): boolean {
  return record.outcome === 'failed' && record.error.code === 'stage-error';
}

export function isPermanent({ status }: CrawlRecord): boolean {
  return status === 301 || status === 308;
}

function describe(record: CrawlRecord): string {
  return `${record.url} ${record.outcome === 'failed' ? `gave: ${record.error.message}` : `answered ${record.status}`}`;
}
