// The entries of RSS, Atom and JSON feeds.
import { buildXmlTree } from './dom/build.js';
import type { Element } from './dom/nodes.js';
import { linesOf } from './dom/readable-text.js';

// Feeds are often served under the wrong type, so they are known by how they begin.
const XML_FEED =
  /^\s*(?:(?:<\?[^>]*>|<!--(?:(?!-->)[\s\S])*-->|<!doctype[^>]*>)\s*){0,8}<(?:rss|(?:\w+:)?(?:feed|rdf))[\s>]/i;
const WINDOW = 8192;

function localName({ name }: Element): string {
  return name.slice(name.indexOf(':') + 1);
}

/** Applies the `xml:base` of the element and of those around it. */
function againstBases(reference: string, element: Element, url: string): string {
  const bases: string[] = [];
  for (let at: Element | null = element; at !== null; at = at.parent) {
    const base = at.attribute('xml:base');
    if (base !== undefined && bases.length < 4) bases.unshift(base);
  }
  if (bases.length === 0) return reference;
  return [...bases, reference].reduce((base, next) => URL.parse(next, base)?.href ?? base, url);
}

function linkOf(entry: Element, url: string): string | undefined {
  const children = entry.children();
  for (const link of children.filter((child) => localName(child) === 'link')) {
    const reference = link.attribute('href') ?? linesOf(link).trim();
    if (reference && (link.attribute('rel') ?? 'alternate') === 'alternate') return againstBases(reference, link, url);
  }
  const guid = children.find((child) => child.name === 'guid' && child.attribute('ispermalink') !== 'false');
  const id = guid === undefined ? entry.attribute('rdf:about') : linesOf(guid).trim();
  return id !== undefined && /^https?:/i.test(id) ? id : undefined;
}

function jsonFeedReferences(source: string): unknown[] | undefined {
  try {
    const { version, items } = JSON.parse(source);
    if (!String(version).includes('jsonfeed.org/version/') || !Array.isArray(items)) return undefined;
    return items.map((item) => item?.url ?? item?.external_url);
  } catch {
    return undefined;
  }
}

function xmlFeedReferences(source: string, url: string): unknown[] {
  const entries = buildXmlTree(source).elements.filter((each) => each.name === 'item' || localName(each) === 'entry');
  return entries.map((entry) => linkOf(entry, url));
}

/** The reference to each entry's page, or undefined where `source` is no feed. */
export function feedReferences(source: string, url: string): string[] | undefined {
  const start = source.slice(0, WINDOW);
  const mayBeJsonFeed = /^\s*\{/.test(start) && source.includes('jsonfeed.org');
  if (!mayBeJsonFeed && !XML_FEED.test(start)) return undefined;
  const references = mayBeJsonFeed ? jsonFeedReferences(source) : xmlFeedReferences(source, url);
  return references?.filter((reference) => typeof reference === 'string');
}
