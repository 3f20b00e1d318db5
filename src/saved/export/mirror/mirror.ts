import path from 'node:path';
import { escapeUTF8 } from 'entities/escape';
import { UsageError } from '../../../errors.js';
import { TooLargeError } from '../../../html/dom/limits.js';
import { SourceFile } from '../../../html/references/source-file.js';
import { START_PAGE } from '../folder-review.js';
import type { ExportJob } from '../job.js';
import { ManagedFolder } from '../managed-folder.js';
import { Layout, relativeUrl, type Start } from './layout.js';
import { rewrite, scriptWithCharset } from './rewrite.js';

/** Writes a copy of the site that works from `file://`. The first pass names the files, and the second links them. */
export async function write(job: ExportJob): Promise<void> {
  if (job.settings.history)
    throw new UsageError('A mirror holds one version of each page, so it cannot take --history.');
  const folder = await ManagedFolder.open(job);
  const layout = await Layout.plan(job, folder);
  const pages = job.pages({
    takes: (row) => layout.ownFileOf(row) !== undefined,
    skipsStages: true,
  });
  let tooLarge = 0;
  for await (const { row, record, headers = {}, body, bodyChunks, isBodyMissing } of pages) {
    const name = layout.ownFileOf(row) as string;
    const { url } = record;
    if (isBodyMissing) folder.spare(url);
    if (bodyChunks !== undefined) await folder.write(name, row, bodyChunks());
    if (body === undefined) continue;
    const file = SourceFile.open({ url, body, headers });
    const unchanged = (error: unknown): Buffer => {
      if (!(error instanceof TooLargeError)) throw error;
      if (tooLarge++ === 0) job.warn(`${url} is past the limits on links. Such pages are copied as they are.`);
      return body;
    };
    const content = file
      ? await rewrite(file, body, name, layout).catch(unchanged)
      : scriptWithCharset(body, headers, layout.charsets);
    await folder.write(name, row, content);
  }
  const [first] = layout.starts;
  const startPage = startPageName(folder);
  if (first !== undefined) await folder.write(startPage, { record: first.record }, startPageFor(layout.starts));
  await folder.finish();
  if (first !== undefined) job.note(`Start at ${path.join(job.output as string, startPage)}.`);
}

function startPageName(folder: ManagedFolder): string {
  for (let nth = 0; ; nth++) {
    const name = nth === 0 ? 'index.html' : `index~rxcrawl${nth === 1 ? '' : nth}.html`;
    if (folder.isFree(name, START_PAGE)) return name;
  }
}

/** Leads straight to the root, or lists the roots where there are several. */
function startPageFor(starts: Start[]): string {
  const hrefs = starts.map(({ name }) => relativeUrl('', name));
  const items = starts.map(
    ({ record: { url, title } }, i) => `<li><a href="${hrefs[i]}">${escapeUTF8(title || url)}</a></li>\n`,
  );
  const refresh = starts.length === 1 ? `<meta http-equiv="refresh" content="0; url=${hrefs[0]}">\n` : '';
  return `<!doctype html>\n<meta charset="utf-8">\n${refresh}<title>Offline copy</title>\n<ul>\n${items.join('')}</ul>\n`;
}
