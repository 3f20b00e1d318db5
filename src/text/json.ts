import type { CrawlRecord } from '../../operators/types/record.js';
import { unicodeEscape } from './unicode-escape.js';

/** JSON escapes C0 controls, and leaves these, on which terminals and line splitters also act. */
const UNESCAPED_CONTROLS = /[\x7f-\x9f\u2028\u2029]/g;

export function toJson(value: unknown, indent?: number): string {
  const json = JSON.stringify(value, undefined, indent);
  return json.replace(UNESCAPED_CONTROLS, unicodeEscape);
}

export function toLine(record: CrawlRecord): string {
  return `${toJson(record)}\n`;
}
