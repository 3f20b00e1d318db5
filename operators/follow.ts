import { tap } from 'rxjs';
import type { Stage } from './types/page.js';

/** Follows only the links that match `selector` or lie inside a match, such as a "next" button. */
export function follow(selector: string): Stage {
  return tap((page) => {
    page.links = page.linksIn(selector);
  });
}
