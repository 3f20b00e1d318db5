import { detach } from '../../text/detach.js';
import type { Markup } from '../markup.js';
import { refreshTarget } from '../refresh.js';
import type { RobotsMeta } from '../robots-directives.js';
import { collapseSpaces, trimSpace } from '../strings.js';
import { type Action, actionOf } from './actions.js';
import { DROPS_FRAGMENTS, hrefBefore, KEEPS_FRAGMENTS, type Skipper } from './skip.js';
import type { Tag } from './tag.js';
import { Tokenizer } from './tokenizer.js';

/** Decoded text, which may be a slice of the page; or, for a plain `href`, only the position at which it ends. */
export type Reference = string | number;

/** What the crawler needs from every page. */
export interface Scan {
  /** As `document.title` gives it. */
  title: string;
  /** The first `<base href>`. */
  base: string | undefined;
  /** What the positions in `references` count in. */
  source: string;
  /** Of links, frames and meta refreshes, in source order. */
  references: Reference[];
  /** The links that act, by their place in `references`. */
  actions: Map<number, Action> | undefined;
  metas: RobotsMeta[];
}

export function textOf(reference: Reference, source: string): string {
  return typeof reference === 'string' ? reference : hrefBefore(source, reference);
}

/** The same findings, with nothing that keeps the page's source in memory. */
export function withoutSource(found: Scan): Scan {
  const references = found.references.map((reference) => textOf(reference, found.source));
  return structuredClone({ ...found, references, source: '' });
}

/** Where a tag or an element leads, if it is a link, a frame or a meta refresh. */
export function referenceOf(tag: Pick<Tag, 'name' | 'attribute'>, namespace: string): string | undefined {
  if (namespace === 'xml') return tag.attribute('href') ?? tag.attribute('xlink:href');
  if (namespace !== 'html')
    return tag.name === 'a' ? (tag.attribute('href') ?? tag.attribute('xlink:href')) : undefined;
  switch (tag.name) {
    case 'a':
    case 'area':
      return tag.attribute('href');
    case 'frame':
    case 'iframe':
      // An empty frame is blank, whereas an empty link leads to its own page.
      return tag.attribute('src') || undefined;
    case 'meta':
      if (tag.attribute('http-equiv')?.toLowerCase() !== 'refresh') return undefined;
      return refreshTarget(tag.attribute('content') ?? '');
    default:
      return undefined;
  }
}

function noteFacts(tag: Tag, found: Scan): void {
  if (tag.name === 'base') found.base ??= tag.attribute('href');
  if (tag.name !== 'meta') return;
  const name = tag.attribute('name');
  if (name !== undefined) found.metas.push({ name, content: tag.attribute('content') ?? '' });
}

function noteReference(reference: string, tag: Tag, found: Scan): void {
  const action = actionOf(tag);
  if (action !== undefined) found.actions = (found.actions ?? new Map()).set(found.references.length, action);
  found.references.push(reference);
}

function scanWith(tokens: Tokenizer, markup: Markup, skipper: Skipper | undefined): Scan {
  const found: Scan = {
    title: '',
    base: undefined,
    source: markup.source,
    references: [],
    actions: undefined,
    metas: [],
  };
  const { tag, open } = tokens;
  let titleElement: object | undefined;
  while (!open.unsure) {
    if (skipper !== undefined && open.depth === 0) {
      tokens.position = skipper.skip(markup.source, tokens.position, found.references);
    }
    const token = tokens.next();
    if (token === 'end') break;
    if (token === 'text' && open.current === titleElement) found.title += tokens.text();
    if (token !== 'start-tag' || open.current.inert) continue;
    const reference = referenceOf(tag, open.namespace);
    if (reference !== undefined) noteReference(reference, tag, found);
    if (open.namespace !== 'html') continue;
    if (tag.name === 'title') titleElement ??= open.opened ? open.current : {};
    else noteFacts(tag, found);
  }
  found.title = detach(trimSpace(collapseSpaces(found.title)));
  return found;
}

/**
 * Reads a page as a browser with scripts turned off would, in linear time and without building a tree.
 * Unless `needsFragments`, references may come without theirs, which is quicker.
 */
export function scan(markup: Markup, needsFragments: boolean): Scan {
  const skipping = new Tokenizer(markup, 'contexts');
  const found = scanWith(skipping, markup, needsFragments ? KEEPS_FRAGMENTS : DROPS_FRAGMENTS);
  // Whether a stray end tag closes an <svg> depends on the tags that were skipped.
  return skipping.open.unsure ? scanWith(new Tokenizer(markup, 'all-elements'), markup, undefined) : found;
}
