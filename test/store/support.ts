import { createHash } from 'node:crypto';
import { scratch } from '../support/scratch.js';

/** A body as the client hands it over when it is too large for memory. */
export function bodyFile(bytes) {
  const digest = createHash('sha256').update(bytes).digest('base64url');
  return { path: scratch()('body', bytes), length: bytes.length, digest };
}
