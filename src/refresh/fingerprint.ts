// What the judgement of outages needs to know of a page, in about 80 bytes of JSON.
import { hash } from 'node:crypto';
import { unescape as percentDecode } from 'node:querystring';
import type { CrawlRecord, ResponseHeaders } from '../../operators/types/record.js';
import { HtmlContent } from '../html/content.js';

/** Words of an error or of maintenance, a password field, or words that say that the page's subject has ended. */
export type Notice = 'trouble' | 'login' | 'ended';

export interface Fingerprint {
  /**
   * Hashes of ever less of the text: all of it; without the title; also without addresses and numbers, which an error
   * page fills in for each request; also without links and `h1`, which a template fills in for each page.
   */
  hashes: string[];
  /** Characters of text outside links, not counting any notice. */
  size: number;
  /** Most serious first. */
  notices?: Notice[] | undefined;
}

export interface FingerprintSource {
  record: CrawlRecord;
  headers?: ResponseHeaders | undefined;
  body?: Buffer | undefined;
  /** Of the body, where the caller has it. */
  digest?: string | undefined;
}

/** No error page is larger, so a larger page is only hashed. */
const MAX_READ_BYTES = 1024 * 1024;
const MAX_NOTICE_LENGTH = 300;
const TROUBLE = new RegExp(
  [
    'error establishing a|database (?:connection )?error|(?:not|unable to|failed to) connect to (?:the )?(?:database|mysql)',
    'too many connections|sqlstate\\[|fatal error|critical error|internal server error|bad gateway|something went wrong',
    '(?:service|temporarily|briefly) unavailable|(?:down for|under|undergoing|scheduled) maintenance',
    '^maintenance(?: mode)?$|be (?:right )?back (?:soon|shortly)|try again later|checking your browser|access denied',
    'too many requests|wartungsarbeiten|en maintenance|en mantenimiento|in manutenzione|em manutenção|メンテナンス中|维护中',
  ].join('|'),
  'i',
);
const ENDED =
  /\b(?:expired|no longer|sold|discontinued|has ended|been (?:removed|deleted|filled|withdrawn)|abgelaufen|nicht mehr|expiré|caducado)/i;
const PASSWORD_FIELD = /<input\b[^<>]*\btype=["']?password/i;
/** A comment, an element whose text is not shown, or a tag. One that is never closed runs to the end. */
const MARKUP =
  /<!--[\s\S]*?(?:-->|$)|<(script|style|title|template|svg)\b[\s\S]*?(?:<\/\1\s*>|$)|<(\/?)([a-z!][^\s/<>]*)[^>]*>?/gi;
const WORD_WITH_DIGIT_OR_SLASH = /(?<![!-~])[!-.:-~]*[\d/][!-~]*/g;

/** Reads the markup without building a tree, since a folder's export takes the fingerprint of every page. */
export function fingerprintOf({ record, headers = {}, body, digest }: FingerprintSource): Fingerprint {
  const { url, kind, title = '' } = record;
  if (kind !== 'html' || body === undefined || body.length > MAX_READ_BYTES) {
    return { hashes: [digest?.slice(0, 8) ?? shortHash(body ?? url)], size: record.bytes ?? 0 };
  }
  const { html } = new HtmlContent({ url, headers, body });
  const titleParts = [title, ...title.split(/ [|–—·•»:-]+ |: /, 8)];
  const { prose, labels } = textRuns(html, (run) => !titleParts.includes(run));
  const short = prose.filter((run) => run.length <= MAX_NOTICE_LENGTH);
  const headings = labels.headings.filter((run) => run.length <= MAX_NOTICE_LENGTH);
  const troubles = short.filter((run) => TROUBLE.test(run));

  const says = (words: RegExp): boolean => [title, ...headings, ...short].some((run) => words.test(run));
  const found = { trouble: says(TROUBLE), login: PASSWORD_FIELD.test(html), ended: says(ENDED) };
  const notices = (Object.keys(found) as Notice[]).filter((notice) => found[notice]);

  const path = percentDecode(new URL(url).pathname);
  const fixed = (text: string): string =>
    shortHash(text.replaceAll(path, '/').replace(WORD_WITH_DIGIT_OR_SLASH, '').replace(/ {2,}/g, ' ').trim());
  const [proseText, labelText] = [prose.join(' '), [...labels.headings, ...labels.links].join(' ')];
  const [untitled, fixedProse] = [shortHash(`${proseText} ${labelText}`), fixed(proseText)];
  return {
    hashes: [shortHash(title + untitled), untitled, shortHash(fixedProse + fixed(labelText)), fixedProse],
    size: Math.max(0, proseText.length - troubles.join(' ').length),
    notices: notices.length > 0 ? notices : undefined,
  };
}

interface TextRuns {
  prose: string[];
  labels: { links: string[]; headings: string[] };
}

/** The pieces of text between tags, as they are written, that `keeps` accepts. */
function textRuns(html: string, keeps: (run: string) => boolean): TextRuns {
  const runs: TextRuns = { prose: [], labels: { links: [], headings: [] } };
  let [start, inLink, inHeading] = [0, false, false];
  const take = (end: number): void => {
    const run = end > start && html.slice(start, end).trim();
    if (!run || !keeps(run)) return;
    const list = inLink ? runs.labels.links : inHeading ? runs.labels.headings : runs.prose;
    list.push(run.replace(/\s{2,}|[^\S ]/g, ' '));
  };
  for (const { 0: markup, 2: slash, 3: name, index } of html.matchAll(MARKUP)) {
    take(index);
    start = index + markup.length;
    if (name === 'a' || name === 'A') inLink = !slash;
    else if (name === 'h1' || name === 'H1') inHeading = !slash;
  }
  take(html.length);
  return runs;
}

function shortHash(content: string | Buffer): string {
  return hash('sha256', content, 'base64url').slice(0, 8);
}
