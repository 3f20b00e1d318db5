import { toLine } from '../../text/escape.js';
import type { ExportJob } from './job.js';
import { inChunks, writeChunks } from './output.js';

export function write(job: ExportJob): Promise<void> {
  return writeChunks(inChunks(job.records(), toLine), job.output, job.gzip);
}
