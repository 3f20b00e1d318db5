// The one rule for what a reader can see, for text, Markdown and selectors alike. Style sheets are not read and scripts
// are not run, so content that waits for a click or a script is known by how pages usually mark it.
import { lazy } from '../../lazy.js';
import { BLOCK, HEADING, UNSEEN, UNSEEN_FOREIGN } from '../elements.js';
import type { Element, Tree } from './nodes.js';

const HIDING_STYLE = /(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)\b/i;
const PANEL_WORDS =
  /accordion|collaps|expand|faq|answer|spoiler|(?:read|show|see)-?_?more|toggle-?_?content|(?:^|[^a-z])tab(?:s|bed|pane|panel|content|item)?(?:[^a-z]|$)/i;
const OVERLAY_WORDS =
  /modal|dialog|popup|popover|tooltip|dropdown|menu|navbar|cookie|overlay|listbox|alert|status|error/i;
// React sends a slow part of a page at its end, and a script moves it into place.
const STREAMED_ID = /(?:^|\W)S:[\da-f]+$/;
const CONTROLLING = new Set(['aria-controls', 'data-target', 'data-bs-target', 'onclick']);

export function isShadowRoot(template: Element): boolean {
  return template.attribute('shadowrootmode') !== undefined;
}

function isNeverShown(element: Element): boolean {
  const { name, traits } = element;
  if (element.namespace !== 'html') return (traits & UNSEEN_FOREIGN) !== 0;
  if (name === 'template') return !isShadowRoot(element);
  return (traits & UNSEEN) !== 0 || name === 'head' || (name === 'dialog' && element.attribute('open') === undefined);
}

function startsHidden({ attributes }: Element): boolean {
  for (let i = 0; i < attributes.length; i += 2) {
    const name = attributes[i];
    if (name === 'hidden' && attributes[i + 1]?.toLowerCase() !== 'until-found') return true;
    if (name === 'style' && HIDING_STYLE.test(attributes[i + 1] as string)) return true;
  }
  return false;
}

/** The words that may be the id of something that a tab, a button or a link opens. */
function controlledIds(elements: Element[]): Set<string> {
  const ids = new Set<string>();
  for (const { attributes } of elements) {
    for (let i = 0; i < attributes.length; i += 2) {
      const name = attributes[i] as string;
      const value = attributes[i + 1] as string;
      if (name === 'href' ? !/^(?:#|javascript:)/.test(value) : !CONTROLLING.has(name)) continue;
      const words = name === 'onclick' || value.startsWith('javascript:') ? /(?<=['"]#?)[\w:-]+(?=['"])/g : /[^\s#]+/g;
      for (const id of value.match(words) ?? []) ids.add(id);
    }
  }
  return ids;
}

function isUnseen(element: Element): boolean {
  return isNeverShown(element) || startsHidden(element);
}

/** Tells which of a page's hidden elements a click or a script will reveal. Most pages need none of its look-ups. */
class Reveals {
  readonly #tree: Tree;
  readonly #controlledIds = lazy(() => controlledIds(this.#tree.elements));
  readonly #prose = lazy(() => new HiddenProse(this.#tree, isUnseen));
  readonly #heading = lazy(() => this.#tree.elements.find(({ name }) => name === 'main' || name === 'h1'));

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  includes(element: Element): boolean {
    const id = element.attribute('id') ?? '';
    const role = element.attribute('role') ?? '';
    if (role === 'tabpanel' || STREAMED_ID.test(id) || this.#wrapsPage(element)) return true;
    // Breaks camel case into words, as in "codeTab".
    const label = `${role} ${id} ${element.className}`.replace(/(?<=[a-z])(?=T)/g, '-');
    if (element.name === 'nav' || OVERLAY_WORDS.test(label)) return false;
    if (PANEL_WORDS.test(label) || (id !== '' && this.#controlledIds().has(id))) return true;
    if ((element.traits & BLOCK) === 0) return false;
    if (element.attribute('x-show') !== undefined || this.#followsExpandingHeading(element)) return true;
    return PANEL_WORDS.test(element.parent?.className.slice(0, 200) ?? '') || this.#prose().includes(element);
  }

  /** Whether it holds most of the page and its heading, as a wrapper that a script shows after loading does. */
  #wrapsPage(element: Element): boolean {
    const { body } = this.#tree;
    if (element.index <= body.index) return true;
    return 2 * (element.end - element.index) >= body.end - body.index && holds(element, this.#heading());
  }

  #followsExpandingHeading({ previous }: Element): boolean {
    const heading = previous?.isElement ? previous : previous?.previous;
    if (!heading?.isElement || (heading.traits & HEADING) === 0) return false;
    return this.#tree.elements.slice(heading.index, heading.end).some((each) => each.attribute('aria-expanded'));
  }
}

/** Sets `hidden` on each element that no reader sees, even after opening every tab and section. */
export function markHidden(tree: Tree): void {
  const { elements } = tree;
  const reveals = new Reveals(tree);
  for (let i = 0; i < elements.length; ) {
    const element = elements[i] as Element;
    if (isNeverShown(element) || (startsHidden(element) && !reveals.includes(element))) {
      for (; i < element.end; i++) (elements[i] as Element).hidden = true;
    } else i++;
  }
}

const CONTROL = /^(?:button|input|select|textarea|label)$/;
const FURNITURE = /^(?:nav|navigation|header|banner|footer|contentinfo|dialog|menu|form)$/;
const QUESTION = /[?？؟][^\p{L}\p{N}]{0,4}$/u;
const SENTENCE_END = /\p{Sentence_Terminal}/u;
const MAX_LABEL_ELEMENTS = 12;
const MAX_LABEL_LENGTH = 200;
const MAX_ANCESTORS = 32;
/** A notice has a button for every line or two. */
const LINES_PER_CONTROL = 4;
/** A block this large is no notice, whatever its shape. */
const LARGE = { elements: 4, length: 500 };

/** What an element would show. */
interface Survey {
  runs: string[];
  length: number;
  /** The length of the text outside links, headings and furniture. */
  prose: number;
  lines: number;
  controls: number;
}

/** Hidden content that no name or attribute gives away. It is known by its shape and place, in any language. */
class HiddenProse {
  readonly #tree: Tree;
  readonly #isUnseen: (element: Element) => boolean;
  readonly #main = lazy(() => this.#tree.elements.find(({ name }) => name === 'main') ?? this.#tree.body);
  readonly #title = lazy(() => this.#tree.elements.find(({ name }) => name === 'h1'));
  readonly #inMain = lazy(() => this.#survey(this.#main()));
  readonly #inBody = lazy(() => this.#survey(this.#tree.body));
  readonly #shownRuns = lazy(() => new Set(this.#inBody().runs));
  /** For each shape of hidden block that follows a label, the different texts that it has on the page. */
  readonly #folds = lazy(() => {
    const folds = new Map<string, Set<string>>();
    for (const element of this.#tree.elements) {
      if ((element.traits & BLOCK) === 0 || !this.#isUnseen(element) || this.#labelBefore(element) === '') continue;
      const shape = shapeOf(element);
      folds.set(shape, (folds.get(shape) ?? new Set<string>()).add(this.#survey(element).runs.join()));
    }
    return folds;
  });

  constructor(tree: Tree, isUnseen: (element: Element) => boolean) {
    this.#tree = tree;
    this.#isUnseen = isUnseen;
  }

  includes(block: Element): boolean {
    const { runs, length, prose, lines, controls } = this.#survey(block);
    const around = (): Survey => (holds(this.#main(), block) ? this.#inMain() : this.#inBody());
    if (length > LARGE.length && block.end - block.index >= LARGE.elements && length > around().length) return true;
    if (2 * prose <= length || lines < LINES_PER_CONTROL * controls || this.#isApart(block)) return false;
    const label = this.#labelBefore(block);
    const hasSentence = runs.some((run) => SENTENCE_END.test(run));
    const isAnswer = QUESTION.test(label);
    const isFold = (): boolean =>
      label !== '' && (hasSentence || lines > 1) && (this.#folds().get(shapeOf(block))?.size ?? 0) > 1;
    const isArticle = (): boolean =>
      (lines > 2 || (hasSentence && (lines > 1 || block.name === 'article' || this.#followsTitle(block)))) &&
      prose > around().prose;
    if (!isAnswer && !isFold() && !isArticle()) return false;
    // A copy for another size of screen repeats what is shown. A short answer may do so by chance.
    const repeated = runs.reduce((sum, run) => sum + (this.#shownRuns().has(run) ? run.length : 0), 0);
    return 2 * repeated < length || (isAnswer && runs.length === 1 && length < 10);
  }

  /** Whether no more than a byline lies between the page's title and a block. */
  #followsTitle({ index }: Element): boolean {
    const end = this.#title()?.end;
    return end !== undefined && index >= end && index - end <= MAX_LABEL_ELEMENTS;
  }

  /** Whether a block floats over the page, announces something, or lies in furniture. */
  #isApart(block: Element): boolean {
    if (block.attribute('aria-modal') ?? block.attribute('aria-live')) return true;
    if (/position\s*:\s*(?:fixed|absolute)/i.test(block.attribute('style') ?? '')) return true;
    for (let at: Element | null = block, up = 0; at !== null && up < MAX_ANCESTORS; at = at.parent, up++) {
      if (this.#isFurniture(at)) return true;
    }
    return false;
  }

  /** Some frameworks put a form around the whole page. */
  #isFurniture(element: Element): boolean {
    if (!FURNITURE.test(element.attribute('role') ?? element.name)) return false;
    return element.name !== 'form' || element.parent !== this.#tree.body || !holds(element, this.#title());
  }

  /** The short text before a block, which a reader could click to open it. Empty where there is none. */
  #labelBefore(block: Element): string {
    const label = elementBefore(block);
    if (label === null || label.end - label.index > MAX_LABEL_ELEMENTS || this.#isUnseen(label)) return '';
    const isField = ({ name }: Element): boolean => name !== 'button' && CONTROL.test(name);
    if (this.#tree.elements.slice(label.index, label.end).some(isField)) return '';
    const { runs, length } = this.#survey(label);
    return length > MAX_LABEL_LENGTH ? '' : runs.join(' ');
  }

  #survey(root: Element): Survey {
    const survey: Survey = { runs: [], length: 0, prose: 0, lines: 0, controls: 0 };
    let isNewLine = true;
    const visit = (parent: Element, isProse: boolean): void => {
      for (let node = parent.first; node !== null; node = node.next) {
        if (!node.isElement) {
          const run = node.text.trim();
          if (run === '') continue;
          survey.runs.push(run);
          survey.length += run.length;
          if (isProse) survey.prose += run.length;
          if (isNewLine) survey.lines++;
          isNewLine = false;
        } else if (!this.#isUnseen(node)) {
          if (CONTROL.test(node.name) || node.attribute('onclick') || node.attribute('href') === '#') survey.controls++;
          isNewLine ||= (node.traits & BLOCK) !== 0;
          visit(node, isProse && node.name !== 'a' && (node.traits & HEADING) === 0 && !this.#isFurniture(node));
        }
      }
    };
    visit(root, true);
    return survey;
  }
}

function shapeOf({ name, className, parent }: Element): string {
  return `${parent?.name} ${name} ${className}`;
}

function elementBefore({ previous }: Element): Element | null {
  const node = previous?.isElement === false && previous.text.trim() === '' ? previous.previous : previous;
  return node?.isElement ? node : null;
}

function holds(outer: Element, inner: Element | undefined): boolean {
  return inner !== undefined && inner.index >= outer.index && inner.index < outer.end;
}
