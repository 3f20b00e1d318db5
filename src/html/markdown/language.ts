import { attributeOf, isElement, parentOf, type TreeElement } from '../dom/tree.js';

const LANGUAGE = /(?:^|\s)(?:language|lang|highlight(?:-source)?)-(?!none|default)([\w+#-]{1,30})/;

/** Finds the language of code blocks, reading a wrapper that many of them share only once. */
export class CodeLanguages {
  readonly #named = new Map<TreeElement, string>();

  /** Highlighters name it on the code, on the block, or on a wrapper or two around it. Empty where none does. */
  of(pre: TreeElement): string {
    const wrapper = parentOf(pre);
    for (const element of [pre.childNodes.find(isElement), pre, wrapper, wrapper && parentOf(wrapper)]) {
      if (element === undefined) continue;
      const language = this.#named.get(element) ?? LANGUAGE.exec(attributeOf(element, 'class') ?? '')?.[1] ?? '';
      this.#named.set(element, language);
      if (language !== '') return language;
    }
    return '';
  }
}
