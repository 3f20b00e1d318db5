import fs from 'node:fs';
import path from 'node:path';
import { HtmlContent } from '../../src/html/content.js';

export const SITE = 'https://site.test';

export function record(at, more = {}) {
  const facts = { parent: null, depth: 0, tries: 1, fetchedAt: '2020-01-02T03:04:05.678Z', durationMs: 7 };
  return { url: SITE + at, outcome: 'ok', status: 200, contentType: 'text/html', ...facts, ...more };
}

/** A saved page. Without `text` it has no body. */
export function saved(at, text, { headers = {}, ...more } = {}) {
  const page = { record: record(at, more), headers, body: text === undefined ? undefined : Buffer.from(text) };
  const isHtml = page.body && page.record.contentType === 'text/html';
  return { ...page, content: isHtml ? new HtmlContent({ url: SITE + at, body: page.body, headers }) : undefined };
}

export async function* streamOf(items) {
  yield* items;
}

export async function bytesOf(chunks) {
  const all = [];
  for await (const chunk of chunks) all.push(Buffer.from(chunk));
  return Buffer.concat(all);
}

/** Each file's text by its path inside `folder`. */
export function filesIn(folder) {
  const names = fs
    .readdirSync(folder, { recursive: true })
    .filter((name) => fs.lstatSync(path.join(folder, name)).isFile());
  return Object.fromEntries(
    names.map((name) => [name.replaceAll(path.sep, '/'), fs.readFileSync(path.join(folder, name), 'utf8')]),
  );
}
