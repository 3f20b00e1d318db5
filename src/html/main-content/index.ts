import { type Element, type Node, outermost, type Tree } from '../dom/nodes.js';

/** A part of a page: the subtrees of `roots`, in document order, without those of `omitted`. */
export interface Excerpt {
  roots: Element[];
  omitted: ReadonlySet<Node>;
}

/** What a page has to say, without its navigation. */
export function mainContent(tree: Tree): Excerpt {
  const mains = tree.elements.filter(
    (element) => !element.hidden && (element.name === 'main' || element.attribute('role') === 'main'),
  );
  const roots = mains.length > 0 ? outermost(mains) : [tree.body];
  return { roots, omitted: new Set(tree.elements.filter(({ name }) => name === 'nav')) };
}
