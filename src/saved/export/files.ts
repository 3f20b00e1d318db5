import type { SavedPage } from '../saved-page.js';
import { OutputFolder } from './output-folder.js';

const EXTENSION = /(?<=.)\.[a-z\d]{1,8}$/i;
const HTML_EXTENSION = /^\.x?html?$/i;
/** These name the program that made a file, not its type. */
const SERVER_EXTENSION = /^\.(?:php\d?|aspx?|ashx|jsp|cgi|cfm|do)$/i;
/** For the types whose subtype is not their extension. */
const EXTENSIONS = new Map([
  ['text/plain', '.txt'],
  ['text/markdown', '.md'],
  ['text/javascript', '.js'],
  ['application/javascript', '.js'],
  ['audio/mpeg', '.mp3'],
]);

/** Writes each saved body, byte for byte, to a file of its own inside `folder`. Gives the number of files. */
export async function writeFiles(pages: AsyncIterable<SavedPage>, folder: string): Promise<number> {
  const output = new OutputFolder(folder);
  let count = 0;
  for await (const { record, body, content } of pages) {
    if (body === undefined) continue;
    const type = record.contentType ?? (content ? 'text/html' : '');
    output.write(record.url, (name) => splitName(name, type), body);
    count++;
  }
  return count;
}

/** Keeps a name's own extension where it suits the type, and otherwise adds one, so that the file opens. */
function splitName(name: string, type: string): [string, string] {
  const own = EXTENSION.exec(name)?.[0];
  const isHtml = type === 'text/html' || type === 'application/xhtml+xml';
  if (own !== undefined && (isHtml ? HTML_EXTENSION.test(own) : !SERVER_EXTENSION.test(own))) {
    return [name.slice(0, -own.length), own];
  }
  return [name, EXTENSIONS.get(type) ?? `.${/\/([a-z\d]{1,5})(?:\+|$)/.exec(type)?.[1] ?? 'bin'}`];
}
