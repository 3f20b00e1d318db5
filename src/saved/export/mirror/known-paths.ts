import { detach } from '../../../text/detach.js';

/** Such a reference means the same from every URL of a folder, in any charset. */
const PLAIN_PATH = /^[\w./-]{1,200}$/;
const MAX_PATHS = 50_000;

export interface FolderPaths<Value> {
  get(reference: string): Value | undefined;
  /** Skips a reference that is no plain path. */
  set(reference: string, value: Value): void;
}

/** What was written for references in earlier files. The pages of one folder have most of their links in common. */
export class KnownPaths<Value> {
  readonly #folders = new Map<string, Map<string, Value>>();
  #size = 0;

  /** For a file that has this base URL, and this name in the mirror. */
  of(base: string, name: string): FolderPaths<Value> {
    if (this.#size > MAX_PATHS) {
      this.#folders.clear();
      this.#size = 0;
    }
    const key = `${folderOf(base.split(/[?#]/, 1)[0] as string)} ${folderOf(name)}`;
    const paths = this.#folders.get(key) ?? new Map<string, Value>();
    return {
      get: (reference): Value | undefined => paths.get(reference),
      set: (reference, value): void => {
        if (!PLAIN_PATH.test(reference) || this.#size > MAX_PATHS) return;
        if (paths.size === 0) this.#folders.set(detach(key), paths);
        this.#size += paths.size === 0 ? Math.ceil(key.length / 100) : 1;
        paths.set(detach(reference), value);
      },
    };
  }
}

function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/') + 1);
}
