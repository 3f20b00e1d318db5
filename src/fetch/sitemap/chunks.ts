import { setImmediate } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';

const CHUNK_BYTES = 64 * 1024;

/**
 * Hands `body` to `take` in chunks, inflated if it is gzip, and lets the event loop run between them.
 * Rejects if the gzip data is broken, or with whatever `take` throws, which is how to stop early.
 */
export async function forEachChunk(body: Buffer, take: (chunk: Buffer) => void): Promise<void> {
  if (body[0] === 0x1f && body[1] === 0x8b) return inflate(body, take);
  for (let at = 0; at < body.length; at += CHUNK_BYTES) {
    if (at > 0) await setImmediate();
    take(body.subarray(at, at + CHUNK_BYTES));
  }
}

// Events rather than `for await`, which discards the chunks that are buffered when the stream fails.
function inflate(body: Buffer, take: (chunk: Buffer) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    const gunzip = createGunzip({ chunkSize: CHUNK_BYTES });
    gunzip.on('data', (chunk: Buffer) => {
      try {
        take(chunk);
      } catch (error) {
        reject(error);
        gunzip.destroy();
      }
    });
    gunzip.on('error', (cause) => reject(new Error(`its gzip data is broken (${cause.message})`, { cause })));
    gunzip.on('end', resolve);
    // Given a truncated body together with the end, zlib would fail without handing over the last chunk.
    gunzip.write(body, () => gunzip.end());
  });
}
