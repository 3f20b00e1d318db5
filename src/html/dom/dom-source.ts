/** A decoded page, and what is needed to read its URLs. */
export interface DomSource {
  readonly url: string;
  readonly html: string;
  /** The URL that references are relative to. */
  readonly base: string;
  readonly contentSelector: string | undefined;
  /** Whether the page was served as XHTML. */
  readonly xml: boolean;
  /** The absolute URL, of any scheme, with its fragment. */
  resolve(reference: string): string | undefined;
}
