import { createHash } from 'node:crypto';
import { BloomFilter } from './bloom-filter.js';

/** Takes a file's name in its URL, and gives the name to keep and the extension to end it with. */
export type SplitName = (name: string) => [stem: string, extension: string];

// In bytes. With a hash and an extension, they leave some of Windows' 260 characters for the export's own folder.
const MAX_FOLDER_NAME = 60;
const MAX_FOLDERS = 100;
const MAX_STEM = 80;

// No name from a URL keeps a "~", so a name with a hash can clash with none of them.
const UNSAFE = /[\p{C}\p{Zl}\p{Zp}<>:"/\\|?*~]|^[.\s]|[.\s]$/gu;
const WINDOWS_DEVICE = /^(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³]) *(?:\.|$)/i;

/**
 * Gives each URL a path of its own that is valid on Linux, macOS and Windows. The first URL to want a name gets it,
 * and a later one gets the name with a hash, so the same URLs in the same order always get the same paths.
 */
export class FileNames {
  readonly #taken = new BloomFilter();

  /** The folders, starting with the host's, and then the file. Call it once for each URL. */
  claim(url: string, split: SplitName): string[] {
    const { host, pathname, search, hash } = new URL(url);
    const segments = pathname.split('/').map(decode);
    const [name, extension] = split(segments.pop() || 'index');
    const folders = this.#claimFolders([host, ...segments.filter((segment) => segment !== '')]);

    const stem = safeName(name + decode(search + hash.replace('#', '_')), MAX_STEM);
    const key = folded([...folders, stem + extension]);
    if (this.#taken.mayHave(`file ${key}`) || this.#taken.mayHave(`folder ${key}`)) {
      return [...folders, `${stem}~${createHash('sha256').update(url).digest('hex').slice(0, 16)}${extension}`];
    }
    this.#taken.add(`file ${key}`);
    return [...folders, stem + extension];
  }

  /** Folders past the limit are left out. Two that differ only in case may be one: their files' names still differ. */
  #claimFolders(segments: string[]): string[] {
    const folders: string[] = [];
    let length = 0;
    for (const segment of segments) {
      const name = safeName(segment, MAX_FOLDER_NAME);
      const key = folded([...folders, name]);
      const folder = this.#taken.mayHave(`file ${key}`) ? `${name}~` : name;
      length += Buffer.byteLength(folder) + 1;
      if (length > MAX_FOLDERS) break;
      this.#taken.add(`folder ${key}`);
      folders.push(folder);
    }
    return folders;
  }
}

/** Escapes that are not UTF-8 stay as they are. */
function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function safeName(text: string, maxBytes: number): string {
  const name = text.normalize('NFC');
  const { read } = new TextEncoder().encodeInto(name, new Uint8Array(maxBytes));
  const safe = name.slice(0, read).replace(UNSAFE, '_') || '_';
  return WINDOWS_DEVICE.test(safe) ? `_${safe}` : safe;
}

/** The same for any two paths that a file system might take for one. */
function folded(names: string[]): string {
  return names.join('/').normalize('NFKD').toLowerCase().toUpperCase().normalize('NFKD');
}
