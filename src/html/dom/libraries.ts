import { onFirstUse } from '../../lazy.js';

export const parse5: () => typeof import('parse5') = onFirstUse('parse5');
export const cssSelect: () => typeof import('css-select') = onFirstUse('css-select');
export const cssWhat: () => typeof import('css-what') = onFirstUse('css-what');
export const linkedom: () => typeof import('linkedom') = onFirstUse('linkedom');
export const htmlparser2: () => typeof import('htmlparser2') = onFirstUse('htmlparser2');
