// Pages repeat a few hundred names and classes millions of times. Each is found by a hash of its characters, taken as
// they are read, so that nothing is allocated for it.
import type { html } from 'parse5';
import { detach } from '../../../text/detach.js';
import { traitsOf } from '../../elements.js';
import { parse5 } from '../../libraries.js';

/** How an element's start tag is treated. `other` needs the whole parser. */
export type Kind = 'inline' | 'formatting' | 'link' | 'void' | 'block' | 'heading' | 'item' | 'row' | 'cell' | 'other';

/** A tag's or an attribute's name. */
export interface Name {
  readonly written: string;
  /** In lower case. */
  readonly text: string;
  readonly traits: number;
  readonly kind: Kind;
  readonly id: html.TAG_ID;
}

export type ClassAttribute = readonly [name: 'class', value: string];

const KINDS = new Map(
  Object.entries({
    inline: 'label span sub sup var',
    formatting: 'b big code em font i s small strike strong tt u',
    link: 'a',
    void: 'br img input source wbr',
    block: `address article aside blockquote center details div dl fieldset figcaption figure footer header main nav
      ol p section summary ul`,
    heading: 'h1 h2 h3 h4 h5 h6',
    item: 'dd dt li',
    row: 'tr',
    cell: 'td th',
  }).flatMap(([kind, names]) => names.split(/\s+/).map((name) => [name, kind as Kind])),
);

const SLOTS = 8192;
const MAX_SHARED_LENGTH = 200;
const names = new Array<Name | undefined>(SLOTS).fill(undefined);
const classes = new Array<ClassAttribute>(SLOTS).fill(['class', '']);

export function hashed(hash: number, code: number): number {
  return (hash * 37 + code) & (SLOTS - 1);
}

export function isAt(text: string, source: string, start: number): boolean {
  for (let i = 0; i < text.length; i++) if (text.charCodeAt(i) !== source.charCodeAt(start + i)) return false;
  return true;
}

export function nameOf(written: string): Name {
  // V8 keeps one copy of each property key, and compares those by address.
  const [text] = Object.keys({ [written.toLowerCase()]: 0 }) as [string];
  const { getTagID, TAG_ID } = parse5().html;
  const id = getTagID(text);
  const kind = KINDS.get(text) ?? (id === TAG_ID.UNKNOWN ? 'inline' : 'other');
  return { written: written === text ? text : detach(written), text, traits: traitsOf(text), kind, id };
}

export function nameAt(source: string, start: number, end: number, hash: number): Name {
  const known = names[hash];
  if (known !== undefined && known.written.length === end - start && isAt(known.written, source, start)) return known;
  const name = nameOf(source.slice(start, end));
  if (end - start <= MAX_SHARED_LENGTH) names[hash] = name;
  return name;
}

/** The attribute whose value is between these places. Elements that have no other attribute can all share it. */
export function classAt(source: string, start: number, end: number): ClassAttribute {
  if (end - start > MAX_SHARED_LENGTH) return ['class', source.slice(start, end)];
  let hash = 0;
  for (let at = start; at < end; at++) hash = hashed(hash, source.charCodeAt(at));
  const known = classes[hash] as ClassAttribute;
  if (known[1].length === end - start && isAt(known[1], source, start)) return known;
  const attribute: ClassAttribute = ['class', detach(source.slice(start, end))];
  classes[hash] = attribute;
  return attribute;
}
