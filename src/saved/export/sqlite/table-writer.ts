import type { Audit } from '../../../html/audit.js';
import type { RereadPage } from '../../reread.js';

export interface ExportedPage extends RereadPage {
  audit: Audit | undefined;
  /** The texts of its links, by their targets as the crawl spells them. */
  links: Map<string, Iterable<string>>;
}

/** Fills one or more tables. A new table is one more writer in `sqlite.ts`. */
export interface TableWriter {
  add(page: ExportedPage): void | Promise<void>;
  /** The work that needs all the pages. It yields after each small step. */
  finish?(): Iterable<void>;
}
