import { detach } from '../../text/detach.js';
import type { Markup } from '../markup.js';
import { refreshTarget } from '../refresh.js';
import type { RobotsMeta } from '../robots-directives.js';
import { collapseSpaces, trimSpace } from '../strings.js';
import { type Action, actionOf } from './actions.js';
import { skip } from './skip.js';
import type { Tag } from './tag.js';
import { Tokenizer } from './tokenizer.js';

/** What the crawler needs from every page. */
export interface Scan {
  /** As `document.title` gives it. */
  title: string;
  /** The first `<base href>`. */
  base: string | undefined;
  /** Of links, frames and meta refreshes, in source order. Decoded, and perhaps slices of the page. */
  references: string[];
  /** The links that act, by their place in `references`. */
  actions: Map<number, Action> | undefined;
  metas: RobotsMeta[];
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

type Skip = (from: number, hrefs: string[]) => number;

function scanWith(tokens: Tokenizer, skipOrdinary?: Skip): Scan {
  const found: Scan = {
    title: '',
    base: undefined,
    references: [],
    actions: undefined,
    metas: [],
  };
  const { tag, open } = tokens;
  let titleElement: object | undefined;
  while (!open.unsure) {
    if (skipOrdinary !== undefined && open.depth === 0) {
      tokens.position = skipOrdinary(tokens.position, found.references);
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
  const found = scanWith(skipping, (from, hrefs) => skip(markup.source, from, hrefs, needsFragments));
  // Whether a stray end tag closes an <svg> depends on the tags that were skipped.
  return skipping.open.unsure ? scanWith(new Tokenizer(markup, 'all-elements')) : found;
}
