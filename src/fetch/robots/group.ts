import { tokenOfLine } from '../../html/robots-directives.js';
import type { Directive } from './directives.js';

/** All that a file says to one crawler. */
export interface Group {
  rules: Directive[];
  crawlDelayMs: number;
}

// The file is read again after a day, and a longer wait could overflow a timer.
const MAX_CRAWL_DELAY_MS = 24 * 60 * 60 * 1000;

/** Merges the groups that name `token`. Undefined if none does. */
export function groupFor(token: string, directives: readonly Directive[]): Group | undefined {
  const group: Group = { rules: [], crawlDelayMs: 0 };
  let named = false;
  // By RFC 9309 only a rule ends a run of User-agent lines. A delay is meant for the names just above it.
  let rulesApply = false;
  let delayApplies = false;
  let afterRule = false;
  let afterDelay = false;
  for (const directive of directives) {
    if (directive.name === 'user-agent') {
      if (afterRule) rulesApply = false;
      if (afterRule || afterDelay) delayApplies = false;
      afterRule = afterDelay = false;
      if (tokenOfLine(directive.value) === token) named = rulesApply = delayApplies = true;
    } else if (directive.name === 'crawl-delay') {
      afterDelay = true;
      if (delayApplies) group.crawlDelayMs = Math.max(group.crawlDelayMs, delayMs(directive.value));
    } else if (directive.name !== 'sitemap') {
      afterRule = true;
      if (rulesApply) group.rules.push(directive);
    }
  }
  return named ? group : undefined;
}

function delayMs(value: string): number {
  const seconds = Number.parseFloat(value.replace(',', '.'));
  return seconds > 0 ? Math.min(Math.round(seconds * 1000), MAX_CRAWL_DELAY_MS) : 0;
}
