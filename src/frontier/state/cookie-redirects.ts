// A gateway is a URL that hands out cookies and sends the visitor back to where they came from.

import type { Hop } from '../../../operators/types/request.js';
import { enqueue } from './admit.js';
import type { Onward } from './redirects.js';
import type { Entry } from './schema.js';
import type { Transaction } from './transaction.js';

/** Whether a redirect leads to a known gateway that another chain has been sent through since the run began. */
export async function isBeingPassed(tx: Transaction, { url, hops }: Onward): Promise<boolean> {
  return hops.length === 1 && (await tx.urls.fetch(url))?.gateway === tx.state.run;
}

/**
 * A gateway that remembers the way back in a cookie may answer one chain with the URL of another that awaits it.
 * The two chains then change places. Any other step from `entry` stays as it is.
 */
export function asReturn({ followers = [] }: Entry, step: Onward): Onward {
  const at = followers.findIndex((hops) => hops.some((hop) => hop.url === step.url && hop.cookies !== step.cookies));
  if (step.again || at === -1 || step.hops.length < 2) return step;
  const [hops = []] = followers.splice(at, 1, step.hops.slice(0, -1));
  return { ...step, hops: [...hops, ...step.hops.slice(-1)], again: true };
}

/** Marks the gateways of a chain that has come back, and sends back the other chains that awaited them. */
export async function passGateways(tx: Transaction, { url: target, hops }: Onward): Promise<void> {
  for (const { url } of hops.slice(hops.findLastIndex((hop) => hop.url === target) + 1)) {
    const entry = (await tx.urls.fetch(url)) as Entry;
    const { followers = [] } = entry;
    entry.gateway = tx.state.run;
    entry.followers = undefined;
    tx.urls.set(url, entry);
    for (const chain of followers) await repeatLastHop(tx, chain);
  }
}

async function repeatLastHop(tx: Transaction, chain: Hop[]): Promise<void> {
  const { url } = chain.at(-1) as Hop;
  const entry = await tx.urls.fetch(url);
  if (entry?.state !== 'redirecting') return;
  tx.redirects.set(url, undefined);
  enqueue(tx, url, entry, chain.length > 1 ? chain.slice(0, -1) : undefined);
}
