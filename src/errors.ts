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
