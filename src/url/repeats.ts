import { targetOf } from './parts.js';

export const MAX_URL_LENGTH = 8192;
/** How many of a path's segments may be repeats of earlier ones. */
export const MAX_REPEATED_SEGMENTS = 8;

/** Whether a URL looks like the work of a relative link that nests for ever. */
export function repeatsItsPath(url: string): boolean {
  let slashes = 0;
  for (let at = url.indexOf('/', 8); at !== -1; at = url.indexOf('/', at + 1)) slashes++;
  if (slashes <= MAX_REPEATED_SEGMENTS) return false;
  const segments = (targetOf(url).split('?', 1)[0] as string).split('/').slice(1);
  return segments.length - new Set(segments).size > MAX_REPEATED_SEGMENTS;
}
