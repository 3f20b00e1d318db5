// A cookie redirect is a URL that hands out cookies and sends the visitor back to where they came from.
import type { Hop } from '../../../operators/types/request.js';
import { enqueue } from './admit.js';
import type { Onward } from './redirects.js';
import type { Entry } from './schema.js';
import type { Transaction } from './transaction.js';

/** Whether a redirect leads to a known cookie redirect that another chain has entered since the run began. */
export async function isBeingPassed(tx: Transaction, { link, hops }: Onward): Promise<boolean> {
  return hops.length === 1 && (await tx.urls.fetch(link.url))?.gateway === tx.state.run;
}

/**
 * A cookie redirect that remembers the way back in a cookie may answer one chain with the URL of a waiting chain.
 * The two chains then change places. Any other step from `entry` stays as it is.
 */
export function asReturn({ followers: waiting = [] }: Entry, step: Onward): Onward {
  const at = waiting.findIndex((hops) => hops.some((hop) => hop.url === step.link.url && hop.cookies !== step.cookies));
  if (step.again || at === -1 || step.hops.length < 2) return step;
  const [hops = []] = waiting.splice(at, 1, step.hops.slice(0, -1));
  return { ...step, hops: [...hops, ...step.hops.slice(-1)], again: true };
}

/** Marks the cookie redirects of a chain that has come back to `target`, and sends back the chains that waited there. */
export async function passCookieRedirects(tx: Transaction, target: string, hops: Hop[]): Promise<void> {
  for (const { url: key } of hops.slice(hops.findLastIndex((hop) => hop.url === target) + 1)) {
    const entry = (await tx.urls.fetch(key)) as Entry;
    const { followers: waiting = [] } = entry;
    entry.gateway = tx.state.run;
    entry.followers = undefined;
    tx.urls.set(key, entry);
    for (const chain of waiting) await repeatLastHop(tx, chain);
  }
}

async function repeatLastHop(tx: Transaction, chain: Hop[]): Promise<void> {
  const { url: key } = chain.at(-1) as Hop;
  const entry = await tx.urls.fetch(key);
  if (entry?.state !== 'redirecting') return;
  tx.redirects.set(key, undefined);
  enqueue(tx, key, entry, chain.length > 1 ? chain.slice(0, -1) : undefined);
}
