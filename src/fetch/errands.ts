// The requests that give no record: robots.txt, sitemaps, and probes of a host's health.
import type { HttpClient, HttpRequest, Reply } from '../../operators/types/http.js';
import type { Lease, Task, Visit } from '../../operators/types/visit.js';
import { describe, troubleIn } from '../frontier/trouble.js';
import { ALLOW_ALL, MAX_ROBOTS_BYTES, parseRobots } from '../robots/rules.js';
import { canonicalUrl } from '../url/canonical.js';
import { hostOf, originOf } from '../url/parts.js';
import { type FetcherParts, wantsNoBody } from './page-fetcher.js';
import { isSuccess } from './record.js';

/** RFC 9309 asks for five at least. */
const MAX_FILE_REDIRECTS = 10;

export async function probe(client: HttpClient, lease: Lease): Promise<Visit> {
  return { lease, reply: await lease.hold(client.send({ url: lease.task.url, wantsBody: wantsNoBody })) };
}

/** Leaves `robots` unset where the file is unreachable, which is not permission. */
export async function fetchRobots({ client, settings }: FetcherParts, lease: Lease): Promise<Visit> {
  const { reply } = await fetchFile(client, lease, { url: lease.task.url, keepBytes: MAX_ROBOTS_BYTES });
  if (reply.kind === 'failure' || (troubleIn(reply) !== undefined && reply.status !== 403)) return { lease, reply };
  const userAgent = settings.headers['user-agent'] ?? settings.userAgent;
  return { lease, reply, robots: reply.body === undefined ? ALLOW_ALL : parseRobots(reply.body, userAgent) };
}

/** Leaves `links` unset where the file could not be read. */
export async function fetchSitemap(
  parts: FetcherParts,
  lease: Lease,
  task: Extract<Task, { kind: 'sitemap' }>,
): Promise<Visit> {
  if (task.job.parent === null) return findSitemaps(parts, lease, task.declared);
  const { MAX_SITEMAP_BYTES, parseSitemap } = await import('../sitemap/parse.js');
  const request = { url: task.url, keepBytes: MAX_SITEMAP_BYTES + 1, retry: task.job.tries !== undefined };
  const { reply, url } = await fetchFile(parts.client, lease, request);
  lease.replied(reply);
  const { warn } = parts.settings.log;
  if (reply.kind === 'failure' || reply.body === undefined) {
    warn?.(`The sitemap ${task.url} could not be read: ${describe(reply)}`);
    return { lease, reply };
  }
  const { pages, sitemaps, problem } = await parseSitemap(reply.body, url);
  if (problem !== undefined) warn?.(`The sitemap ${task.url} was not read to its end: ${problem}`);
  // robots.txt may name a sitemap anywhere. An index may name only those beside it or in the scope.
  const allowed = sitemaps.filter((sitemap) => hostOf(sitemap) === hostOf(url) || parts.isInScope(sitemap));
  return { lease, reply, links: pages, sitemaps: allowed };
}

async function findSitemaps(parts: FetcherParts, lease: Lease, known: readonly string[] | undefined): Promise<Visit> {
  const { url } = lease.task;
  const declared = known ?? (await fetchRobots(parts, lease)).robots?.sitemaps ?? [];
  const sitemaps = declared.flatMap((sitemap) => canonicalUrl(sitemap, url) ?? []);
  return { lease, links: [], sitemaps: sitemaps.length > 0 ? sitemaps : [`${originOf(url)}/sitemap.xml`] };
}

/** Follows redirects within the slot, since a file that gives no record has no place in the queue for each hop. */
async function fetchFile(
  client: HttpClient,
  lease: Lease,
  request: Omit<HttpRequest, 'wantsBody'>,
): Promise<{ reply: Reply; url: string }> {
  for (let { url } = request, hops = 0; ; hops++) {
    const reply = await lease.hold(client.send({ ...request, url, wantsBody: isSuccess }));
    const next = reply.kind === 'answer' && reply.location !== undefined ? canonicalUrl(reply.location) : undefined;
    if (next === undefined || hops === MAX_FILE_REDIRECTS) return { reply, url };
    url = next;
  }
}
