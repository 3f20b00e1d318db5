import { FileNames, splitForType, splitForVersion, typeOf } from './file-names.js';
import type { ExportJob } from './job.js';
import { OutputFolder } from './output-folder.js';

/** Writes each saved body, byte for byte, to a file of its own. */
export async function write(job: ExportJob): Promise<void> {
  const folder = new OutputFolder(job.output as string);
  const names = new FileNames();
  let files = 0;
  for await (const { row, record, body, bodyChunks } of job.pages({
    takes: ({ hasBody }) => hasBody === true,
  })) {
    const bytes = body ?? bodyChunks?.();
    if (bytes === undefined) continue;
    const split = splitForType(typeOf(record));
    await folder.write(names.claim(record.url, splitForVersion(row, split)), bytes);
    files++;
  }
  await folder.flush();
  job.noteFiles(files);
}
