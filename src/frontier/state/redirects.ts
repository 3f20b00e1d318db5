// A redirect's record is held back until its chain ends, because the chain may return to the URL with new cookies,
// and the URL's one record is then that later answer.

import { failed } from '../../../operators/failure.js';
import type { Hop } from '../../../operators/types/request.js';
import { admit, enqueue } from './admit.js';
import { asReturn, passGateways } from './cookie-redirects.js';
import { file } from './save-result.js';
import { type Entry, idKey, type Result } from './schema.js';
import type { Transaction } from './transaction.js';

const RELEASED_AT_ONCE = 1000;
const MAX_FOLLOWERS = 1000;

export async function followRedirect(tx: Transaction, entry: Entry, result: Result, step: Onward): Promise<void> {
  const { url } = result.record;
  const onward = asReturn(entry, step);
  entry.state = 'redirecting';
  entry.onward = onward.url;
  tx.redirects.set(url, result);

  const turn = tx.state.lastTurn;
  const root = entry.root && 'redirect';
  await admit(tx, [{ url: onward.url, depth: entry.depth, parent: url, root, hops: onward.hops }]);
  const target = tx.urls.get(onward.url) as Entry;
  if (onward.again && target.state === 'redirecting') {
    tx.redirects.set(onward.url, undefined);
    enqueue(tx, onward.url, target, onward.hops);
    await passGateways(tx, onward);
  } else if (target.state === 'done' && target.gateway !== undefined && target.gateway !== tx.state.run) {
    target.gateway = tx.state.run;
    enqueue(tx, onward.url, target, onward.hops);
  }
  if ((target.turn ?? 0) > turn) {
    target.followers ??= [];
    return;
  }

  if (await leadsBack(tx, url, onward.url)) {
    result.record = failed(result.record, 'redirect-loop', `${onward.url} redirects back here`);
  } else if (target.followers !== undefined && target.followers.length < MAX_FOLLOWERS) {
    // The target may yet prove to be a gateway.
    target.followers.push(onward.hops);
    tx.urls.set(onward.url, target);
    return;
  }
  await endChain(tx, onward.hops);
}

/** Finds a loop whose URLs were each reached on their own, so that no one chain has them all. */
async function leadsBack(tx: Transaction, url: string, first: string): Promise<boolean> {
  let next: string | undefined = first;
  for (let hop = 0; next !== undefined && next !== url && hop < tx.filter.maxRedirects; hop++) {
    const entry: Entry | undefined = await tx.urls.fetch(next);
    next = entry?.state === 'queued' ? undefined : entry?.onward;
  }
  return next === url;
}

export function endChain(tx: Transaction, hops: readonly Hop[]): Promise<void> {
  return release(
    tx,
    hops.map(({ url }) => url),
  );
}

/** Ends the chains that waited at a URL which has turned out to be no gateway. The caller writes `entry`. */
export function endFollowers(tx: Transaction, entry: Entry): Promise<void> {
  const { followers = [] } = entry;
  entry.followers = undefined;
  return endChain(tx, followers.flat());
}

/** Files some of the held records of chains that a limit has cut short. Tells whether there may be more. */
export async function releaseRedirects(tx: Transaction): Promise<boolean> {
  const held = await tx.update.range('redirects', { limit: RELEASED_AT_ONCE });
  await release(
    tx,
    held.map(([url]) => url),
  );
  return held.length === RELEASED_AT_ONCE;
}

async function release(tx: Transaction, urls: string[]): Promise<void> {
  await Promise.all([tx.redirects.load(urls), tx.urls.load(urls)]);
  for (const url of urls) {
    const result = tx.redirects.get(url);
    const entry = tx.urls.get(url);
    if (result === undefined || entry === undefined) continue;
    if (entry.id !== undefined) await tx.records.load([idKey(entry.id)]);
    tx.redirects.set(url, undefined);
    if (entry.followers !== undefined) await endFollowers(tx, entry);
    file(tx, entry, result);
  }
}

/** Where a redirect leads. `again` marks a URL of the same chain whose cookies have changed since. */
export interface Onward {
  url: string;
  hops: Hop[];
  /** A digest of the cookies that `url` would get now. */
  cookies: string;
  again: boolean;
}
