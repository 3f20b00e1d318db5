// The table of where HTML and SVG refer to URLs.

import { decodeReferences, type Markup } from '../markup.js';
import { refreshTarget } from '../refresh.js';
import type { Tag } from '../scan/tag.js';
import { rawTextEnd, type Tokenizer } from '../scan/tokenizer.js';
import { type Span, urlsInCss } from './css.js';
import { skipperFor } from './tags.js';

/**
 * A `link` leads to another page, an `asset` is needed to show this one, and `other` is a URL that the page only names.
 * A `form`'s action and a `base` are not to be fetched.
 */
export type Role = 'link' | 'asset' | 'other' | 'form' | 'base';

/** Where a URL is written. */
export interface Place {
  role: Role;
  start: number;
  end: number;
  /** The escapes that apply there: character references, those of CSS, or both. */
  escapes: 'html' | 'css' | 'css-in-html';
  /** Where its tag starts. Absent in a style sheet. */
  tagStart?: number;
}

interface Rule {
  attribute: string;
  role: Role | ((tag: Tag) => Role | undefined);
  /** For a value that is more than one URL. */
  urlsIn?: (value: string) => Span[];
}

const ASSET_RELATIONS =
  /(?:^|\s)(?:stylesheet|(?:[\w-]+-)?icon|apple-touch-[\w-]+|(?:module)?preload|manifest)(?:\s|$)/i;
/** These name an origin or an endpoint, and not something to fetch. */
const ENDPOINT_RELATIONS =
  /(?:^|\s)(?:preconnect|dns-prefetch|pingback|profile|webmention|schema\.\w+|\w+_endpoint)(?:\s|$)/i;
const PREVIEW_PROPERTY = /^(?:og:(?:image|video|audio)(?::url|:secure_url)?|twitter:image(?::src)?)$/i;
/** A URL, which may hold commas but not end in one; then its descriptors, up to a comma outside parentheses. */
const SRCSET_CANDIDATE = /([^\t\n\f\r ,][^\t\n\f\r ]*)(?:(?<=,)|(?:[^,(]+|\([^)]*\)?)*)/g;
const CHARACTER_REFERENCE = /&(?:#\d+;?|#x[\da-f]+;?|[a-z]+;)/gi;

function urlsInSrcset(value: string): Span[] {
  return [...value.matchAll(SRCSET_CANDIDATE)].map(({ 1: url = '', index }) => {
    let { length } = url;
    while (url[length - 1] === ',') length--;
    return [index, index + length];
  });
}

function urlInRefresh(value: string): Span[] {
  const target = refreshTarget(value);
  if (target === undefined) return [];
  const start = value.lastIndexOf(target);
  return [[start, start + target.length]];
}

function roleOfLink(tag: Tag): Role | undefined {
  const relations = tag.attribute('rel') ?? '';
  if (ASSET_RELATIONS.test(relations)) return 'asset';
  return ENDPOINT_RELATIONS.test(relations) ? undefined : 'other';
}

const isRefresh = (tag: Tag): boolean => tag.attribute('http-equiv')?.toLowerCase() === 'refresh';
const isPreview = (tag: Tag): boolean =>
  PREVIEW_PROPERTY.test(tag.attribute('property') ?? tag.attribute('name') ?? '');
const rules = (role: Rule['role'], ...attributes: string[]): Rule[] =>
  attributes.map((attribute) =>
    attribute.endsWith('srcset') ? { attribute, role, urlsIn: urlsInSrcset } : { attribute, role },
  );

/** Scripts that load pictures lazily take their URLs from the `data-` attributes. */
const PICTURE = rules(
  'asset',
  'src',
  'srcset',
  'data-src',
  'data-srcset',
  'data-original',
  'data-lazy-src',
  'data-lazy-srcset',
);
const STYLE: Rule = { attribute: 'style', role: 'asset', urlsIn: urlsInCss };
const ON_ANY_ELEMENT: Rule[] = [STYLE, ...rules('asset', 'background')];

const IN_HTML = new Map<string, Rule[]>(
  Object.entries({
    a: rules('link', 'href'),
    area: rules('link', 'href'),
    frame: rules('link', 'src'),
    iframe: rules('link', 'src'),
    form: rules('form', 'action'),
    base: rules('base', 'href'),
    link: rules(roleOfLink, 'href', 'imagesrcset'),
    meta: [
      { attribute: 'content', role: (tag) => (isRefresh(tag) ? 'link' : undefined), urlsIn: urlInRefresh },
      { attribute: 'content', role: (tag) => (isPreview(tag) ? 'other' : undefined) },
    ],
    script: rules('asset', 'src'),
    img: PICTURE,
    source: PICTURE,
    input: rules((tag) => (tag.attribute('type')?.toLowerCase() === 'image' ? 'asset' : undefined), 'src'),
    video: rules('asset', 'src', 'poster', 'data-src', 'data-poster'),
    audio: rules('asset', 'src'),
    track: rules('asset', 'src'),
    embed: rules('asset', 'src'),
    object: rules('asset', 'data'),
  } satisfies Record<string, Rule[]>).map(([name, own]) => [name, [...own, ...ON_ANY_ELEMENT]]),
);
const SVG_LINK = [...rules('link', 'href', 'xlink:href'), STYLE];
const SVG_ASSET = [...rules('asset', 'href', 'xlink:href'), STYLE];

const ATTRIBUTES = ON_ANY_ELEMENT.map(({ attribute }) => attribute);
const NAMES = [...IN_HTML.keys()];
export const SKIP_TO_URLS: RegExp = skipperFor(NAMES, ATTRIBUTES);
/** Most URLs are in anchors, so passing over those is much quicker. */
export const SKIP_TO_ASSETS: RegExp = skipperFor(
  NAMES.filter((name) => name !== 'a'),
  ATTRIBUTES,
);

const ANCHOR_START = '<a href="';
const PLAIN_ANCHOR = new RegExp(`${ANCHOR_START}[^"]*"(?: (?!${ATTRIBUTES.join('|')})[a-z-]+="[^"]*"){0,8}>`, 'y');

/** Most URLs are in anchors of this one form. Gives the position after the one at `tagStart`, or -1. */
export function addPlainAnchor(source: string, tagStart: number, places: Place[]): number {
  PLAIN_ANCHOR.lastIndex = tagStart;
  if (!PLAIN_ANCHOR.test(source)) return -1;
  const start = tagStart + ANCHOR_START.length;
  places.push({ role: 'link', start, end: source.indexOf('"', start), escapes: 'html', tagStart });
  return PLAIN_ANCHOR.lastIndex;
}

function rulesFor({ tag, open }: Tokenizer): Rule[] {
  if (open.namespace === 'html') return IN_HTML.get(tag.name) ?? ON_ANY_ELEMENT;
  return tag.name === 'a' ? SVG_LINK : SVG_ASSET;
}

/** Adds the places of the URLs in the current start tag and, for `<style>`, in its content. */
export function addPlaces({ source, xml }: Markup, tokens: Tokenizer, tagStart: number, places: Place[]): void {
  const { tag, open } = tokens;
  for (const rule of rulesFor(tokens)) {
    const bounds = tag.valueBounds(rule.attribute);
    if (bounds === undefined) continue;
    const role = typeof rule.role === 'string' ? rule.role : rule.role(tag);
    if (role === undefined) continue;
    const escapes = rule === STYLE ? 'css-in-html' : 'html';
    const spans = rule.urlsIn === undefined ? [bounds] : spansInEscaped(source, bounds, rule.urlsIn);
    for (const [start, end] of spans) places.push({ role, start, end, escapes, tagStart });
  }
  if (tag.name !== 'style' || !open.opened) return;
  const from = tokens.position;
  const isRawText = open.namespace === 'html' && !xml;
  const bounds: Span = [from, isRawText ? rawTextEnd(source, 'style', from) : textEnd(source, from)];
  const spans = isRawText ? spansIn(source, bounds, urlsInCss) : spansInEscaped(source, bounds, urlsInCss);
  for (const [start, end] of spans)
    places.push({ role: 'asset', start, end, escapes: isRawText ? 'css' : 'css-in-html' });
}

const XML_TEXT = /[^<]*(?:<!\[CDATA\[.*?(?:\]\]>|$)[^<]*)*/sy;

function textEnd(source: string, from: number): number {
  XML_TEXT.lastIndex = from;
  XML_TEXT.test(source);
  return XML_TEXT.lastIndex;
}

function spansIn(source: string, [from, to]: Span, urlsIn: (value: string) => Span[]): Span[] {
  return urlsIn(source.slice(from, to)).map(([start, end]) => [from + start, from + end]);
}

/** For text whose punctuation may be written as character references, as in `url(&quot;a.png&quot;)`. */
function spansInEscaped(source: string, bounds: Span, urlsIn: (value: string) => Span[]): Span[] {
  const written = source.slice(...bounds);
  if (!written.includes('&')) return spansIn(source, bounds, urlsIn);
  /** For each reference, where it ends in the decoded text, and how much longer it is in the source. */
  const shifts: [end: number, by: number][] = [];
  let shortened = 0;
  const decoded = written.replace(CHARACTER_REFERENCE, (reference, at: number) => {
    const text = decodeReferences(reference, 'attribute');
    shifts.push([at - shortened + text.length, reference.length - text.length]);
    shortened += reference.length - text.length;
    return text;
  });
  // Positions come in rising order, so one pass over the shifts serves them all.
  let [next, offset] = [0, bounds[0]];
  const inSource = (at: number): number => {
    for (let shift = shifts[next]; shift !== undefined && shift[0] <= at; shift = shifts[++next]) offset += shift[1];
    return at + offset;
  };
  return urlsIn(decoded).map(([start, end]) => [inSource(start), inSource(end)]);
}
