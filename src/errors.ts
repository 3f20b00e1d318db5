/** A failure that ends the run. Its message names the cause and is meant for the user. */
export class RxcrawlError extends Error {
  override name = 'RxcrawlError';
}

/** An option or a root that makes no sense. */
export class UsageError extends RxcrawlError {
  override name = 'UsageError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The reader has gone, as `head` does. That ends a crawl, but is no failure. */
export class ReaderGoneError extends Error {}

export function writeError(name: string, cause: unknown): Error {
  const { code } = cause as NodeJS.ErrnoException;
  if (code === 'EPIPE' || code === 'ECONNRESET' || code === 'ERR_STREAM_DESTROYED') return new ReaderGoneError();
  return new RxcrawlError(`${name} cannot be written: ${messageOf(cause)}`, { cause });
}
