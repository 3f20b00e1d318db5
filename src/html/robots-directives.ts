import type { Tag } from './tag.js';

export const ROBOT_NAMES: readonly string[] = ['robots', 'rxcrawl'];
const OUR_NAMES = new Set([...ROBOT_NAMES, '*']);
// Any other word before a colon names a crawler.
const TAKES_VALUE = /^(?:max-[a-z-]+|unavailable_after)$/;

/** Whether a list such as `noindex, otherbot: nofollow` tells us not to follow links. */
export function saysNofollow(directives: string): boolean {
  let isForUs = true;
  for (const directive of directives.toLowerCase().split(/[,;]/)) {
    const label = /^\s*([a-z*][\w.-]*)\s*:/.exec(directive);
    if (label !== null) {
      const name = label[1] as string;
      if (TAKES_VALUE.test(name)) continue;
      isForUs = OUR_NAMES.has(name);
    }
    if (isForUs && /(?:^|[\s:])(?:nofollow|none)(?:\s|$)/.test(directive)) return true;
  }
  return false;
}

export function metaSaysNofollow(meta: Tag): boolean {
  const name = meta.attribute('name');
  return (
    name !== undefined && OUR_NAMES.has(name.trim().toLowerCase()) && saysNofollow(meta.attribute('content') ?? '')
  );
}
