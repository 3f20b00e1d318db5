import { canonicalUrl } from '../../url/canonical.js';
import { forEachChunk } from './chunks.js';
import { SitemapDocument } from './document.js';
import { MAX_REFERENCE_LENGTH, type OnUrl } from './reader.js';

/** The protocol's limit for one file, uncompressed. */
export const MAX_SITEMAP_BYTES: number = 50 * 1024 * 1024;
/** The protocol's limit for one file, pages and sitemaps together. */
export const MAX_SITEMAP_URLS = 50_000;

export interface Sitemap {
  /** Canonical URLs in the file's order, as are `sitemaps`. */
  pages: string[];
  sitemaps: string[];
  /** Why the file was not read to its end, as a clause: "it is empty". The URLs before that point are kept. */
  problem: string | undefined;
}

/** Reads a sitemap, an index or a feed that was fetched from `url`, plain or gzip. Never rejects. */
export async function parseSitemap(body: Buffer, url: string): Promise<Sitemap> {
  const sitemap: Sitemap = { pages: [], sitemaps: [], problem: undefined };
  const document = new SitemapDocument(collectInto(sitemap, url));
  let room = MAX_SITEMAP_BYTES;
  try {
    await forEachChunk(body, (chunk) => {
      document.write(chunk.subarray(0, room));
      room -= chunk.length;
      if (room < 0) throw new Error('it is larger than 50 MB');
    });
    document.end();
  } catch (error) {
    sitemap.problem = (error as Error).message;
  }
  return sitemap;
}

function collectInto(sitemap: Sitemap, base: string): OnUrl {
  let count = 0;
  let bytes = 0;
  return (kind, reference) => {
    if (reference === '' || reference.length > MAX_REFERENCE_LENGTH) return;
    const url = canonicalUrl(reference, base);
    if (url === undefined) return;
    if (++count > MAX_SITEMAP_URLS) throw new Error('it lists more than 50,000 URLs');
    // Resolving and escaping can make the URLs many times larger than the file.
    bytes += url.length;
    if (bytes > MAX_SITEMAP_BYTES) throw new Error('its URLs add up to more than 50 MB');
    sitemap[kind].push(url);
  };
}
