import { isElement, type Node } from '../dom/nodes.js';
import type { Block, Outline } from './blocks.js';
import { contentShare, NO_STATE, stateOf, type Vector, type Weights } from './model.js';

export const P = { keep: 0.45, all: 0.98, none: 0.02, gap: 0, min: 200, few: 0.2, prose: 300 };

/** What is kept of a block, in characters. */
export interface Choice {
  block: Block;
  /** The share of its text that the model takes for content. */
  share: number;
  kept: number;
  keptProse: number;
  /** Those for its children. None where it is kept or left out whole. */
  parts: Choice[];
}

/** Asks the model about the page's blocks from the top down, going only into those of which it is unsure. */
export function choose(page: Outline, weights: Weights): Choice {
  const { root } = page;
  const place = { block: root, parent: root, previous: undefined, next: undefined, page };
  return chooseIn(root, stateOf(weights, place, NO_STATE, NO_STATE), page, weights);
}

/** Whether a block is so surely all content, or all furniture, that its children need no look. */
export function isSettled({ length, inLandmarks }: Block, share: number): boolean {
  return share > P.all ? inLandmarks === 0 : share < P.none && share * length < 20;
}

function chooseIn(block: Block, state: Vector, page: Outline, weights: Weights): Choice {
  const share = contentShare(state);
  const isKept = share > P.keep;
  const holdsTitle = block.holds(page.title);
  if (block.children === undefined || (isSettled(block, share) && (isKept || !holdsTitle))) {
    return whole(block, share, isKept || holdsTitle);
  }
  let previous = NO_STATE;
  const parts = block.children.map((child, i, all) => {
    previous = stateOf(
      weights,
      { block: child, parent: block, previous: all[i - 1], next: all[i + 1], page },
      state,
      previous,
    );
    return chooseIn(child, previous, page, weights);
  });
  fillGaps(parts);
  const kept = parts.reduce((sum, part) => sum + part.kept, 0);
  return { block, share, kept, keptProse: parts.reduce((sum, part) => sum + part.keptProse, 0), parts };
}

function whole(block: Block, share: number, isKept: boolean): Choice {
  return { block, share, kept: isKept ? block.length : 0, keptProse: isKept ? block.prose : 0, parts: [] };
}

/** A text with holes in it is worse than one with a line too many. So code beside content stays, and what lies amid it. */
function fillGaps(parts: Choice[]): void {
  const first = parts.findIndex(({ kept }) => kept > 0);
  const last = parts.findLastIndex(({ kept }) => kept > 0);
  if (first === -1) return;
  parts.forEach(({ block, share, kept }, i) => {
    const isAmid = i < last && (i > first || (i === first - 1 && block.inHeadings === block.length));
    const isCode = 2 * block.inCode > block.length;
    if (kept === 0 && (isCode || (isAmid && share > P.gap && isPartOfText(block))))
      parts[i] = whole(block, share, true);
  });
}

function isPartOfText({ node, isRun }: Block): boolean {
  return isRun || (isElement(node) && /^(?:p|h\d|ul|ol|dl|dt|dd|table|blockquote|figure|details)$/.test(node.name));
}

/** Adds the nodes that a choice leaves out. One with no text, such as a picture, stays only next to what is kept. */
export function addOmitted({ block, kept, parts }: Choice, omitted: Set<Node>): void {
  if (kept === block.length) return;
  const isMostlyKept = 2 * kept > block.length;
  let node = block.inner.first;
  parts.forEach((part, i) => {
    const next = parts[i + 1];
    const keepsNext = isMostlyKept && next !== undefined && next.kept > 0 && !part.block.isRun;
    for (; node !== null && node !== next?.block.node; node = node.next) {
      if (part.kept === 0) omitted.add(node);
      if (keepsNext && node === part.block.node) node = next.block.node.previous as Node;
    }
    if (part.kept > 0) addOmitted(part, omitted);
  });
}
