let pending: Promise<void> | undefined;

/**
 * Resolves once the requests that take the place of this turn's responses have been written, which takes one turn
 * of the event loop to lease them and one for undici to send them. The servers then work while we read the pages.
 */
export function afterNextRequests(): Promise<void> {
  pending ??= new Promise((resolve) => {
    setImmediate(() => {
      pending = undefined;
      setImmediate(resolve);
    });
  });
  return pending;
}
