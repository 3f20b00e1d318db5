import type { Content } from '../../../operators/types/page.js';
import type { CrawlRecord } from '../../../operators/types/record.js';
import { unicodeEscape } from '../../text/unicode-escape.js';
import type { SavedPage } from '../saved-page.js';
import { OutputFolder } from './output-folder.js';

// YAML forbids some of these and ends a line at others; "<" would be live to a reader that knows no front matter.
const UNSAFE_IN_YAML = /[<\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** Writes each HTML page to a .md file of its own inside `folder`. Gives the number of files. */
export async function writeMarkdown(pages: AsyncIterable<SavedPage>, folder: string): Promise<number> {
  const output = new OutputFolder(folder);
  let count = 0;
  for await (const { record, content } of pages) {
    if (content === undefined) continue;
    output.write(record.url, (name) => [name.replace(/\.(?:x?html?|md)$/i, ''), '.md'], fileText(record, content));
    count++;
  }
  return count;
}

function fileText(record: CrawlRecord, content: Content): string {
  const about = { url: record.url, title: record.title ?? content.title };
  try {
    return `${frontMatter(about)}\n${content.markdown}\n`;
  } catch (error) {
    // One page past the limits must not cost the export all the others.
    if (error instanceof RangeError) return frontMatter({ ...about, error: error.message });
    throw error;
  }
}

function frontMatter(values: Record<string, string>): string {
  const lines = Object.entries(values).map(([key, value]) => `${key}: ${quoted(value)}\n`);
  return `---\n${lines.join('')}---\n`;
}

/** A JSON string is a YAML string too. */
function quoted(text: string): string {
  return JSON.stringify(text).replace(UNSAFE_IN_YAML, unicodeEscape);
}
