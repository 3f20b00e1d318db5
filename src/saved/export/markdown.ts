import { createHash } from 'node:crypto';
import { escapeUTF8 } from 'entities/escape';
import { HtmlContent } from '../../html/content.js';
import { TooLargeError, unlessTooLarge } from '../../html/dom/limits.js';
import { lazy } from '../../lazy.js';
import { readingOptionsOf } from '../../options/content.js';
import { isUnconverted } from '../../pipeline/rework.js';
import { fingerprintOf } from '../../refresh/fingerprint.js';
import type { RecordRow } from '../../rows/schema.js';
import { completeRow, type StoredPage } from '../../rows/stored-page.js';
import { unicodeEscape } from '../../text/escape.js';
import { FingerprintMap } from '../../url/fingerprint-map.js';
import { hostOf } from '../../url/parts.js';
import { readRows } from '../reread.js';
import { CanonicalCopies, LINK_TARGET } from './canonical-copies.js';
import { type SplitName, splitForVersion } from './file-names.js';
import type { ExportJob } from './job.js';
import { writeIndex } from './llms-txt.js';
import { ManagedFolder } from './managed-folder.js';

// YAML forbids some of these and ends a line at others; "<" would be live to a reader that knows no front matter.
const UNSAFE_IN_YAML = /[<\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

const asMarkdown: SplitName = (name) => [name.replace(/\.(?:x?html?|md)$/i, ''), '.md'];
const isPage = ({ body, record }: RecordRow): boolean => body !== undefined && record.kind !== undefined;
const MAX_DESCRIPTION = 200;

/** Writes each distinct page to a .md file of its own. */
export async function write(job: ExportJob): Promise<void> {
  const folder = await ManagedFolder.open(job, { htmlOfFile: (file, page) => htmlOfFile(file, page, job) });
  const markedHosts = lazy(() => hostsWithNoindexRoots(job));
  const texts = new FingerprintMap();
  const copies = new CanonicalCopies(job);
  let copy: { count: number; example: string } | undefined;
  let [duplicates, noindex, tooLarge] = [0, 0, 0];
  const takes = (row: RecordRow): boolean =>
    isPage(row) || (job.settings.documents && row.body !== undefined && isUnconverted(row.record));
  for await (const page of job.pages({ takes, prepares: ['markdown', 'meta'] })) {
    const { row, record, content } = page;
    const { url } = record;
    if (page.isBodyMissing) folder.spare(url);
    if (record.outcome === 'failed' && row.record.outcome === 'ok' && content === undefined) {
      job.warn(`${url}: ${record.error.message}`);
    }
    if (content === undefined || folder.holds(url)) continue;
    if (content.noindex && !(await markedHosts())(hostOf(url))) {
      noindex++;
      continue;
    }
    const { markdown, error } = convert(content);
    if (markdown === '' && record.kind !== 'html') continue;
    const original = await copies.originalOf(page);
    if (original !== undefined) {
      copy ??= { count: 0, example: `${url} repeats ${original}` };
      copy.count++;
      continue;
    }
    const meta = error === undefined ? unlessTooLarge(() => content.meta) : undefined;
    const fullTitle = record.title ?? content.title;
    const title = meta?.title && (fullTitle === '' || fullTitle.includes(meta.title)) ? meta.title : fullTitle;
    if (row.hidden === undefined && error === undefined && !texts.lower(digestOf(markdown, fullTitle))) {
      duplicates++;
      continue;
    }
    const signature = `---\n${yaml({ url })}`;
    const { author, published, modified, description } = meta ?? {};
    const about = yaml({ title, author, published, modified, error });
    const name = folder.claim(url, splitForVersion(row, asMarkdown), (taken) =>
      folder.disk.startsWith(taken, signature),
    );
    if (error !== undefined && hasText(folder, name)) {
      folder.spare(url);
      if (tooLarge++ === 0) job.warn(`${url} is now past the limits. Such pages keep their earlier files.`);
      continue;
    }
    await folder.write(name, row, `${signature}${about}---\n${error === undefined ? `\n${markdown}\n` : ''}`, {
      fingerprint: fingerprintOf(page),
      about: { title: title.slice(0, MAX_DESCRIPTION), description: description?.slice(0, MAX_DESCRIPTION) },
    });
  }
  await folder.finish({
    'with duplicate text': duplicates,
    'like their canonical': copy?.count ?? 0,
    'marked noindex': noindex,
  });
  if (copy) job.note(`For example, ${copy.example}. JSONL with --fields markdown has every page.`);
  await writeIndex(job, folder);
}

function convert(content: HtmlContent): { markdown: string; error?: string } {
  try {
    return { markdown: content.markdown };
  } catch (error) {
    // One page past the limits must not cost the export all the others.
    if (error instanceof TooLargeError) return { markdown: '', error: error.message };
    throw error;
  }
}

const FRONT_MATTER = /^---\nurl: .*\n(?:title: "(.*)"\n)?(?:(?:author|published|modified|error): .*\n)*---\n/;

function hasText(folder: ManagedFolder, name: string): boolean {
  const [start] = folder.disk.piecesOf(name);
  return start !== undefined && start.toString().replace(FRONT_MATTER, '') !== '';
}

/** For a file that is listed with no fingerprint: its title and its lines as HTML, unless it has the page's Markdown. */
function htmlOfFile(file: Buffer, { record, headers = {}, body }: StoredPage, job: ExportJob): Buffer | undefined {
  const text = file.toString();
  const [head = '', title = ''] = FRONT_MATTER.exec(text) ?? [];
  const markdown = text.slice(head.length).trim();
  const content = body && new HtmlContent({ url: record.url, headers, body, ...readingOptionsOf(job.settings) });
  if (content && convert(content).markdown.trim() === markdown) return undefined;
  const lines = markdown.replace(LINK_TARGET, ']').split('\n').map(escapeUTF8);
  return Buffer.from(`<title>${escapeUTF8(title)}</title><p>${lines.join('<p>')}`);
}

/** Links are made absolute, so the same page under two URLs may differ in their targets and in nothing else. */
function digestOf(markdown: string, title = ''): string {
  return createHash('sha1')
    .update(`${title}\n${markdown.replace(LINK_TARGET, ']')}`)
    .digest('base64');
}

/** Where a root says noindex, the whole site does, as a staging site would: there the mark tells pages apart no more. */
async function hostsWithNoindexRoots(job: ExportJob): Promise<(host: string) => boolean> {
  const marked = new FingerprintMap();
  let allAreMarked: boolean | undefined;
  const takes = (row: RecordRow): boolean =>
    row.record.depth === 0 && row.hidden !== 'refresh' && row.hidden !== 'history' && isPage(row);
  for await (const rows of readRows(job.store, { takes })) {
    for (const { key, row } of rows) {
      if (!(await job.isRoot(row.record))) continue;
      const { record, headers, body } = await completeRow(job.store, key, row, true);
      const isMarked = Boolean(body && headers && new HtmlContent({ url: record.url, body, headers }).noindex);
      if (isMarked) marked.lower(hostOf(record.url));
      allAreMarked = isMarked && allAreMarked !== false;
    }
  }
  return (host) => allAreMarked === true || marked.has(host);
}

/** A JSON string is a YAML string too. */
function yaml(values: Record<string, string | null | undefined>): string {
  const lines = Object.entries(values).map(([key, value]) =>
    value == null ? '' : `${key}: ${JSON.stringify(value).replace(UNSAFE_IN_YAML, unicodeEscape)}\n`,
  );
  return lines.join('');
}
