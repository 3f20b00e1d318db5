// The requests that give no record: robots.txt, sitemaps, and probes of a host's health.

import type { Slot } from '../frontier/slot.js';
import type { Completion, Task } from '../frontier/task.js';
import { describe, failureKind } from '../http/failure-kind.js';
import type { HttpClient, HttpRequest, Reply } from '../http/types.js';
import { canonicalUrl } from '../url/canonical.js';
import { hostOf, originOf } from '../url/parts.js';
import { type FetcherParts, wantsNoBody } from './page-fetcher.js';
import { isSuccess } from './record.js';
import { ALLOW_ALL, MAX_ROBOTS_BYTES, parseRobots } from './robots/rules.js';

/** RFC 9309 asks for five at least. */
const MAX_FILE_REDIRECTS = 10;

export function fetchInternal(parts: FetcherParts, slot: Slot): Promise<Completion> {
  const { task } = slot;
  if (task.kind === 'sitemap') return fetchSitemap(parts, slot, task);
  return task.kind === 'robots' ? fetchRobots(parts, slot) : probe(parts.client, slot);
}

async function probe(client: HttpClient, slot: Slot): Promise<Completion> {
  return { reply: await slot.hold(client.send({ url: slot.task.url, wantsBody: wantsNoBody })) };
}

/** Leaves `robots` unset where the file is unreachable, which is not permission. */
async function fetchRobots({ client, settings }: FetcherParts, slot: Slot): Promise<Completion> {
  const { reply } = await fetchFile(client, slot, { url: slot.task.url, keepBytes: MAX_ROBOTS_BYTES });
  if (reply.kind === 'failure' || (failureKind(reply) !== undefined && reply.status !== 403)) return { reply };
  const userAgent = settings.headers['user-agent'] ?? settings.userAgent;
  return { reply, robots: reply.body === undefined ? ALLOW_ALL : parseRobots(reply.body, userAgent) };
}

async function fetchSitemap(
  parts: FetcherParts,
  slot: Slot,
  task: Extract<Task, { kind: 'sitemap' }>,
): Promise<Completion> {
  if (task.request.parent === null) return findSitemaps(parts, slot, task);
  const { MAX_SITEMAP_BYTES, parseSitemap } = await import('./sitemap/parse.js');
  const request = { url: task.url, keepBytes: MAX_SITEMAP_BYTES + 1, retry: task.request.tries !== undefined };
  const { reply, url } = await fetchFile(parts.client, slot, request);
  slot.replied(reply);
  const { warn } = parts.settings.log;
  if (reply.kind === 'failure' || reply.body === undefined) {
    warn?.(`The sitemap ${task.url} could not be read: ${describe(reply)}`);
    return { reply, outcome: { kind: 'sitemap', request: task.request, pages: [], sitemaps: [], failed: true } };
  }
  const { pages, sitemaps, problem } = await parseSitemap(reply.body, url);
  if (problem !== undefined) warn?.(`The sitemap ${task.url} was not read to its end: ${problem}`);
  // robots.txt may name a sitemap anywhere. An index may name only those beside it or in the scope.
  const allowed = sitemaps.filter((sitemap) => hostOf(sitemap) === hostOf(url) || parts.filter.scope.has(sitemap));
  return { reply, outcome: { kind: 'sitemap', request: task.request, pages, sitemaps: allowed, failed: false } };
}

async function findSitemaps(
  parts: FetcherParts,
  slot: Slot,
  { url, request, declared: known }: Extract<Task, { kind: 'sitemap' }>,
): Promise<Completion> {
  const declared = known ?? (await fetchRobots(parts, slot)).robots?.sitemaps ?? [];
  const sitemaps = declared.flatMap((sitemap) => canonicalUrl(sitemap, url) ?? []);
  if (sitemaps.length === 0) sitemaps.push(`${originOf(url)}/sitemap.xml`);
  return { outcome: { kind: 'sitemap', request, pages: [], sitemaps, failed: false } };
}

/** Follows redirects within the slot, since a file that gives no record has no place in the queue for each hop. */
async function fetchFile(
  client: HttpClient,
  slot: Slot,
  request: Omit<HttpRequest, 'wantsBody'>,
): Promise<{ reply: Reply; url: string }> {
  for (let { url } = request, hops = 0; ; hops++) {
    const reply = await slot.hold(client.send({ ...request, url, wantsBody: isSuccess }));
    const next = reply.kind === 'answer' && reply.location !== undefined ? canonicalUrl(reply.location) : undefined;
    if (next === undefined || hops === MAX_FILE_REDIRECTS) return { reply, url };
    url = next;
  }
}
