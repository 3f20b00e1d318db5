// A redirect's record is held back until its chain ends, because the chain may return to the URL with new cookies,
// and the URL's one record is then that later answer.
import { failed } from '../../operators/failure.js';
import type { Hop, Onward } from '../../operators/types/visit.js';
import { admit, enqueue } from './admit.js';
import { file } from './file.js';
import { asReturn, passGateways } from './gateways.js';
import type { Ledger } from './ledger.js';
import { type Entry, type Filing, idKey } from './schema.js';

const RELEASED_AT_ONCE = 1000;
const MAX_FOLLOWERS = 1000;

export async function followRedirect(ledger: Ledger, entry: Entry, filing: Filing, step: Onward): Promise<void> {
  const { url } = filing.record;
  const onward = asReturn(entry, step);
  entry.state = 'redirecting';
  entry.onward = onward.url;
  ledger.redirects.set(url, filing);

  const turn = ledger.state.lastTurn;
  const root = entry.root && 'redirect';
  await admit(ledger, [{ url: onward.url, depth: entry.depth, parent: url, root, hops: onward.hops }]);
  const target = ledger.urls.get(onward.url) as Entry;
  if (onward.again && target.state === 'redirecting') {
    ledger.redirects.set(onward.url, undefined);
    enqueue(ledger, onward.url, target, onward.hops);
    await passGateways(ledger, onward);
  } else if (target.state === 'done' && target.gateway !== undefined && target.gateway !== ledger.state.run) {
    target.gateway = ledger.state.run;
    enqueue(ledger, onward.url, target, onward.hops);
  }
  if ((target.turn ?? 0) > turn) {
    target.followers ??= [];
    return;
  }

  if (await leadsBack(ledger, url, onward.url)) {
    filing.record = failed(filing.record, 'redirect-loop', `${onward.url} redirects back here`);
  } else if (target.followers !== undefined && target.followers.length < MAX_FOLLOWERS) {
    // The target may yet prove to be a gateway.
    target.followers.push(onward.hops);
    ledger.urls.set(onward.url, target);
    return;
  }
  await endChain(ledger, onward.hops);
}

/** Finds a loop whose URLs were each reached on their own, so that no one chain has them all. */
async function leadsBack(ledger: Ledger, url: string, first: string): Promise<boolean> {
  let next: string | undefined = first;
  for (let hop = 0; next !== undefined && next !== url && hop < ledger.gate.maxRedirects; hop++) {
    const entry: Entry | undefined = await ledger.urls.fetch(next);
    next = entry?.state === 'queued' ? undefined : entry?.onward;
  }
  return next === url;
}

export function endChain(ledger: Ledger, hops: readonly Hop[]): Promise<void> {
  return release(
    ledger,
    hops.map(({ url }) => url),
  );
}

/** Ends the chains that waited at a URL which has turned out to be no gateway. The caller writes `entry`. */
export function endFollowers(ledger: Ledger, entry: Entry): Promise<void> {
  const { followers = [] } = entry;
  entry.followers = undefined;
  return endChain(ledger, followers.flat());
}

/** Files some of the held records of chains that a limit has cut short. Tells whether there may be more. */
export async function releaseRedirects(ledger: Ledger): Promise<boolean> {
  const held = await ledger.update.range('redirects', { limit: RELEASED_AT_ONCE });
  await release(
    ledger,
    held.map(([url]) => url),
  );
  return held.length === RELEASED_AT_ONCE;
}

async function release(ledger: Ledger, urls: string[]): Promise<void> {
  await Promise.all([ledger.redirects.load(urls), ledger.urls.load(urls)]);
  for (const url of urls) {
    const filing = ledger.redirects.get(url);
    const entry = ledger.urls.get(url);
    if (filing === undefined || entry === undefined) continue;
    if (entry.id !== undefined) await ledger.records.load([idKey(entry.id)]);
    ledger.redirects.set(url, undefined);
    if (entry.followers !== undefined) await endFollowers(ledger, entry);
    file(ledger, entry, filing);
  }
}
