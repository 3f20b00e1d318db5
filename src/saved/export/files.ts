import { createHash } from 'node:crypto';
import { digestOf } from '../../rows/schema.js';
import { splitForType, splitForVersion, typeOf } from './file-names.js';
import type { ExportJob } from './job.js';
import { ManagedFolder } from './managed-folder.js';

/** Writes each saved body, byte for byte, to a file of its own. */
export async function write(job: ExportJob): Promise<void> {
  const folder = await ManagedFolder.open(job, { collects: true });
  const pages = job.pages({ takes: ({ body, record }) => body !== undefined && !folder.holds(record.url) });
  for await (const { row, record, body, bodyChunks, digest } of pages) {
    const bytes = body ?? bodyChunks?.();
    if (bytes === undefined) continue;
    const hasSameBytes = (name: string): boolean => {
      const hash = createHash('sha256');
      for (const piece of folder.disk.piecesOf(name)) hash.update(piece);
      return hash.digest('base64url').startsWith(digest ?? digestOf(body ?? ''));
    };
    const name = folder.claim(record.url, splitForVersion(row, splitForType(typeOf(record))), hasSameBytes);
    await folder.write(name, row, bytes);
  }
  await folder.finish();
}
