import { createHash } from 'node:crypto';
import { encodeArray } from './arrays.js';

/** A B-tree's entry holds about 2,700 bytes, and a URL may be longer. */
const HEAD_LENGTH = 512;

/** Rows are found by `head` and `digest`, and sorted by `head` and `tail`. A short key is all head. */
export interface SplitKey {
  head: string;
  tail: string;
  digest: string;
}

export function splitKey(key: string): SplitKey {
  if (key.length < HEAD_LENGTH) return { head: key, tail: '', digest: '' };
  const digest = createHash('sha256').update(key).digest('base64url');
  return { head: key.slice(0, HEAD_LENGTH), tail: key.slice(HEAD_LENGTH), digest };
}

/** Picks the rows of crawl $1 by the two arrays of `matching`. A digest is of the whole key, so no others match. */
export const MATCHES = 'crawl = $1 AND head = ANY($2::text[]) AND digest = ANY($3::text[])';

export function matching(keys: string[]): [heads: Buffer, digests: Buffer] {
  const split = keys.map(splitKey);
  const digests = new Set(split.map(({ digest }) => digest));
  return [
    encodeArray(
      'text',
      split.map(({ head }) => head),
    ),
    encodeArray('text', [...digests]),
  ];
}
