import { attributeOf, outermost, type Tree, type TreeElement } from '../dom/tree.js';

/** A part of a page: the subtrees of `roots`, in document order, without those of `omitted`. */
export interface Excerpt {
  roots: TreeElement[];
  omitted: ReadonlySet<TreeElement>;
}

/** What a page has to say, without its navigation. */
export function mainContent(tree: Tree): Excerpt {
  const mains = tree.elements.filter(
    (element) => element.tagName === 'main' || attributeOf(element, 'role') === 'main',
  );
  const roots = mains.length > 0 ? outermost(mains) : tree.elements.filter(({ tagName }) => tagName === 'body');
  return { roots, omitted: new Set(tree.elements.filter(({ tagName }) => tagName === 'nav')) };
}
