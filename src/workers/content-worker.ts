// The entry point of each thread in the content pool.
import { workerData } from 'node:worker_threads';
import { type Findings, HtmlContent } from '../html/content.js';
import type { ContentTask } from './content-pool.js';
import { performer } from './content-work.js';

// tinypool puts its own data first.
const perform = performer(workerData[1]);

export default function readAll(tasks: ContentTask[]): Findings[] {
  return tasks.map(read);
}

function read({ source, bytes, known }: ContentTask): Findings {
  const content = new HtmlContent({ body: Buffer.from(bytes), ...source });
  content.adopt({ values: new Map(Object.entries(known)), matchedSelectors: new Set() });
  try {
    perform(content);
  } catch {
    // The stage that asks the same on the main thread meets the same error, and reports it.
  }
  for (const key of Object.keys(known)) content.findings.values.delete(key);
  return content.findings;
}
