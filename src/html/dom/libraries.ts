import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/** Makes a value when it is first asked for. */
export function lazy<T>(make: () => T): () => T {
  let value: T | undefined;
  return (): T => (value ??= make());
}

// A page's properties are synchronous, and most crawls need no tree: hence `require`, on first use.
export const parse5: () => typeof import('parse5') = lazy(() => require('parse5'));
export const cssSelect: () => typeof import('css-select') = lazy(() => require('css-select'));
export const cssWhat: () => typeof import('css-what') = lazy(() => require('css-what'));
export const linkedom: () => typeof import('linkedom') = lazy(() => require('linkedom'));
