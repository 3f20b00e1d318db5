// Which group, if any, is the page's main list.
import type { Element } from '../../html/dom/nodes.js';
import { linesOf } from '../../html/dom/readable-text.js';
import { HEADING } from '../../html/elements.js';
import { best, sample, shareOf, sum } from './collections.js';
import { type Entry, type Group, groupsAmong } from './groups.js';
import type { Survey } from './survey.js';
import { headerRowsOf } from './table.js';

const MAX_PARENTS = 12;
const SAMPLE = 10;
const MAX_ELEMENTS = 120;
/** Text past this length makes an entry no better. */
const FULL_TEXT = 400;
const RELATED_HEADING =
  /^\W*(?:related|similar|recommended|recently viewed|see also|more (?:from|like)|you (?:may|might)|customers (?:also|who)|ähnliche|das könnte|vous aimerez|(?:produits|articles) similaires|también te|(?:productos|artículos) relacionados)/i;

/** What an entry is made of. */
interface Shape {
  /** The tag and depth of each element inside. */
  parts: Set<string>;
  texts: number;
  /** The first link to another page. */
  link: string | undefined;
  hasImage: boolean;
  hasHeading: boolean;
  hasChoice: boolean;
}

export function chooseGroup(survey: Survey): Group | undefined {
  const parents = survey.parents
    .map((parent) => ({ parent, weight: repeatedWeight(parent, survey) }))
    .sort((a, b) => b.weight - a.weight);
  const groups: Group[] = [];
  let tried = 0;
  for (const { parent, weight } of parents) {
    if (weight === 0 || tried === MAX_PARENTS) break;
    if (survey.isBeside(parent)) continue;
    tried++;
    groups.push(
      ...groupsAmong(parent, survey).filter((group) => outweighsProse(group, survey) && !followsProduct(group, survey)),
    );
  }
  return best(groups, (group) => scoreOf(group, survey));
}

/** A quick measure of how much a parent's children repeat. It leaves out the largest, which may be the whole page. */
function repeatedWeight(parent: Element, survey: Survey): number {
  let total = 0;
  let largest = 0;
  for (let node = parent.first; node !== null; node = node.next) {
    if (!node.isElement) continue;
    const weight = Math.sqrt(survey.text(node) * Math.min(node.end - node.index, 30));
    total += weight;
    largest = Math.max(largest, weight);
  }
  return total - largest;
}

function textOf(entry: Entry, survey: Survey): number {
  return sum(entry, (element) => survey.text(element));
}

/** In an article, the running text is longer than any list that goes with it. */
function outweighsProse({ entries, container }: Group, survey: Survey): boolean {
  const text = sum(entries, (entry) => textOf(entry, survey));
  const start = entries[0]?.[0].index ?? 0;
  const end = entries.at(-1)?.at(-1)?.end ?? 0;
  const { heading } = survey;
  // The page's heading is in no entry, unless each entry has such a heading.
  if (heading && heading.index >= start && heading.index < end && container !== heading.parent) {
    const headings = survey.tree.elements.slice(start, end).filter(({ name }) => name === 'h1');
    if (headings.length < entries.length / 2) return false;
  }
  const before = survey.prose(0, start);
  const inside = sum(entries, (entry) => proseOf(entry, survey));
  const between = survey.prose(start, end) - inside;
  // Shops put long texts for search engines below their lists.
  const after = survey.prose(end) / (inside > text / 2 ? 1 : Math.max(1, entries.length / 2));
  return text * Math.min(1, entries.length / 6) > 1.5 * (before + between) + after;
}

function proseOf(entry: Entry, survey: Survey): number {
  return survey.prose(entry[0].index, entry.at(-1)?.end);
}

/** Whether the page offers one product between its heading and the group. */
function followsProduct({ container }: Group, { heading, buyButtons }: Survey): boolean {
  const offered = buyButtons.filter(({ index }) => heading && index > heading.index && index < container.index);
  return offered.length === 1 || offered.length === 2;
}

function scoreOf(group: Group, survey: Survey): number {
  const { entries, container } = group;
  const some = sample(entries, SAMPLE);
  const shapes = some.map((entry) => shapeOf(entry, survey));
  const weight = sum(entries, (entry) => Math.sqrt(Math.min(textOf(entry, survey), FULL_TEXT)));
  const text = sum(entries, (entry) => textOf(entry, survey));
  if (
    text < 0.3 * survey.text(survey.tree.body) &&
    followsRelatedHeading(container, entries[0]?.[0] ?? container, survey)
  )
    return 0;
  if (headerRowsOf(group).length > 0) return 2 * weight;

  const likeness = likenessOf(shapes);
  const texts = sum(shapes, (shape) => Math.min(shape.texts, 5)) / shapes.length;
  const linked = new Set(shapes.flatMap(({ link }) => link ?? [])).size / shapes.length;
  const images = shareOf(shapes, (shape) => shape.hasImage);
  const headings = shareOf(shapes, (shape) => shape.hasHeading);
  const length = text / entries.length;
  const pageShare = text / survey.text(survey.tree.body);
  const isBareLinks = texts < 1.5 && images < 0.5 && headings < 0.5;
  if (
    likeness < 0.5 ||
    length > 3000 ||
    (isBareLinks && (length < 20 || pageShare < (length < 35 ? 0.4 : 0.1) || linked < 0.6))
  )
    return 0;
  if (linked < 0.6 && (texts < 2 || pageShare < 0.3 || entries.length < 3 || length > 600)) return 0;
  // The sections of an article are alike too, but they differ in length and lead nowhere.
  const isProse = sum(entries, (entry) => proseOf(entry, survey)) > text / 2;
  const lengths = some.map((entry) => textOf(entry, survey));
  const isEven = shareOf(lengths, (each) => each > length / 3 && each < length * 3) >= 0.8;
  if (linked < 0.6 && (!isEven || likeness < 0.85 || (isProse && texts < 3))) return 0;
  if (isProse && length > 700 && (linked < 0.9 || likeness < 0.8 || !isEven)) return 0;
  const isLedByText = ([head, next]: Entry): boolean =>
    next !== undefined && (head.traits & HEADING) !== 0 && survey.linkText(head) === 0;
  if (isProse && shareOf(some, isLedByText) > 0.3) return 0;
  if (some[0]?.[0].name === 'p' && linked < 0.9) return 0;
  if (entries.length < 3 && (likeness < 0.8 || texts < 2 || pageShare < 0.15)) return 0;
  if (length < 40 && images < 0.5 && pageShare < 0.3) return 0;
  const choices = length < 60 ? shareOf(shapes, (shape) => shape.hasChoice) : 0;
  return (
    weight * likeness ** 2 * (texts / 3) * (0.3 + linked) * (1 + 0.4 * images + 0.4 * headings) * (1 - 0.8 * choices)
  );
}

function shapeOf(entry: Entry, survey: Survey): Shape {
  const shape: Shape = {
    parts: new Set(),
    texts: 0,
    link: undefined,
    hasImage: false,
    hasHeading: false,
    hasChoice: false,
  };
  let left = MAX_ELEMENTS;
  let linkText = -1;
  const visit = (element: Element, depth: number, isInText: boolean): void => {
    const { name } = element;
    if (element.hidden || name === 'svg' || left-- <= 0) return;
    const href = name === 'a' ? element.attribute('href') : undefined;
    if (
      href &&
      (!isInText || (shape.texts < 2 && startsParent(element))) &&
      survey.text(element) > linkText &&
      !href.startsWith('#') &&
      linkText < 15
    ) {
      shape.link = href.startsWith('javascript:') ? linesOf(element) : href;
      linkText = survey.text(element);
    }
    shape.hasImage ||= name === 'img';
    shape.hasHeading ||= (element.traits & HEADING) !== 0;
    shape.hasChoice ||= name === 'label';
    const hasText = survey.text(element) > sum(element.children(), (child) => survey.text(child));
    if (!isInText) shape.parts.add(`${depth}${name}`);
    if (hasText && (!isInText || name === 'a')) shape.texts++;
    for (const child of element.children()) visit(child, depth + 1, isInText || hasText);
  };
  for (const element of entry) visit(element, 0, false);
  return shape;
}

function startsParent({ previous }: Element): boolean {
  return previous === null || previous.isElement || previous.text.trim().length < 5;
}

/** How near the entries are to their usual shape, from 0 to 1. */
function likenessOf(shapes: Shape[]): number {
  const counts = new Map<string, number>();
  for (const { parts } of shapes) for (const part of parts) counts.set(part, (counts.get(part) ?? 0) + 1);
  const usual = [...counts.keys()].filter((part) => (counts.get(part) as number) > shapes.length / 2);
  const overlap = ({ parts }: Shape): number =>
    (2 * usual.filter((part) => parts.has(part)).length) / (usual.length + parts.size);
  return sum(shapes, overlap) / shapes.length;
}

function followsRelatedHeading(container: Element, first: Element, { tree }: Survey): boolean {
  const before = tree.elements.slice(Math.max(0, Math.min(container.index, first.index) - 12), first.index);
  const heading = before.findLast(({ traits, hidden }) => (traits & HEADING) !== 0 && !hidden);
  return heading !== undefined && heading.name !== 'h1' && RELATED_HEADING.test(linesOf(heading).slice(0, 200));
}
