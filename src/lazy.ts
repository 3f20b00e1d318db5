import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/** Makes a value when it is first asked for. */
export function lazy<T>(make: () => T): () => T {
  let value: T | undefined;
  return (): T => (value ??= make());
}

/** A library that most crawls never need, and that is wanted synchronously when one does. */
export function onFirstUse<Library>(name: string): () => Library {
  return lazy(() => require(name));
}
