/** Reads one format of sitemap piece by piece. Both methods throw an error that names what is wrong with the file. */
export interface Reader {
  write(text: string): void;
  /** Called only when the whole file was read, so that a URL cut short is never reported. */
  end(): void;
}

/** Takes a URL as the file wrote it. */
export type OnUrl = (kind: 'pages' | 'sitemaps', reference: string) => void;

/** Far above the protocol's 2,048. A longer entry is junk, and is neither gathered nor parsed. */
export const MAX_REFERENCE_LENGTH: number = 64 * 1024;

export const NOT_A_SITEMAP = 'it is not a sitemap';
