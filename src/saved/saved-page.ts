import type { Content } from '../../operators/types/page.js';
import type { CrawlRecord, ResponseHeaders } from '../../operators/types/record.js';

/** One URL of a saved crawl, as the export formats see it. */
export interface SavedPage {
  /** With any fields and data that were asked for. */
  record: CrawlRecord;
  headers: ResponseHeaders | undefined;
  /** Decompressed. Only HTML and the types that the crawl was asked to save have one. */
  body: Buffer | undefined;
  /** For saved HTML. */
  content: Content | undefined;
}
