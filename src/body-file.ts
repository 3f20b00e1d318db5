/** A body too large to hold in memory, in a temporary file that lasts until its exchange is released. */
export interface BodyFile {
  path: string;
  length: number;
  /** SHA-256, in base64url. */
  digest: string;
}
