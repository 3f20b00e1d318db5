import fs from 'node:fs';
import readline from 'node:readline';
import { type Entry, idKey, type RecordRow } from '../../frontier/state/schema.js';
import { formatAmount } from '../../text/units.js';
import { FingerprintMap } from '../../url/fingerprint-map.js';
import { readRows } from '../reread.js';
import { FileNames, type SplitName } from './file-names.js';
import type { ExportJob } from './job.js';
import { writeChunks } from './output.js';
import { cannotWrite, type FileContent, OutputFolder } from './output-folder.js';

/** A line of the list: a file's name, its checksum, its URL, and a root of the crawl that it came from. */
type Listed = [name: string, checksum: number, url: string, root: string];

const LIST = '.rxcrawl-files';
/** A FingerprintMap keeps a key's lowest number, so lines are counted down from here to find a name's last. */
const MAX_LINES = 2 ** 30;

/**
 * A folder that follows its site. It lists the files that it has written, so that the next export can remove those of
 * pages that are gone, and can leave every other file alone.
 */
export class ManagedFolder {
  readonly #job: ExportJob;
  readonly #folder: OutputFolder;
  readonly #list: string;
  readonly #wasEmpty: boolean;
  readonly #names = new FileNames();
  readonly #listed = new FingerprintMap();
  readonly #written = new FingerprintMap();
  #root = '';
  #listedFiles = 0;
  #files = 0;
  #removed = 0;

  static async open(job: ExportJob): Promise<ManagedFolder> {
    const folder = new ManagedFolder(job);
    for await (const [name] of folder.#readList()) if (folder.#listed.lower(name)) folder.#listedFiles++;
    for await (const rows of readRows(job.store, { takes: ({ record }) => record.parent === null })) {
      folder.#root = rows[0]?.row.record.url ?? '';
      if (folder.#root !== '') break;
    }
    return folder;
  }

  private constructor(job: ExportJob) {
    this.#job = job;
    this.#folder = new OutputFolder(job.output as string);
    this.#list = this.#folder.pathOf(LIST);
    this.#wasEmpty = fs.readdirSync(this.#folder.root).length === 0;
    if (fs.lstatSync(this.#list, { throwIfNoEntry: false })?.isFile() === false)
      throw cannotWrite(this.#list, 'it is no plain file');
  }

  /** A name that no other URL and no file of the user's has. A file that starts with `signature` is ours too. */
  claim(url: string, split: SplitName, signature?: string): string {
    return this.#names.claim(url, split, (name) => this.isFree(name, signature));
  }

  isFree(name: string, signature?: string): boolean {
    if (this.#wasEmpty || this.#listed.has(name)) return true;
    const file = this.#folder.pathOf(name);
    if (!fs.existsSync(file)) return true;
    return signature !== undefined && fs.statSync(file).isFile() && fs.readFileSync(file, 'utf8').startsWith(signature);
  }

  async write(name: string, url: string, content: FileContent): Promise<void> {
    // Listed before it has its name, so that a killed export leaves no file that seems to be the user's.
    await this.#folder.write(name, content, (checksum) => {
      fs.appendFileSync(this.#list, lineOf([name, checksum, url, this.#root]));
    });
    this.#written.lower(name);
    this.#files++;
  }

  /** Removes the files of pages that are gone, and says what was done. */
  async finish(leftOut?: Record<string, number>): Promise<void> {
    await this.#folder.flush();
    this.#job.noteFiles(this.#files, leftOut);
    // An export with nothing in it is more likely a mistake or an outage than an empty site.
    if (this.#files === 0 || this.#wasEmpty) return;
    await writeChunks(this.#prune(), this.#list);
    if (this.#removed > 0)
      this.#job.note(`Removed ${formatAmount(this.#removed, 'file')} that an earlier export wrote.`);
  }

  /** Gives the lines of the files that stay, one for each. */
  async *#prune(): AsyncGenerator<string> {
    const lastLineOf = new FingerprintMap();
    let line = MAX_LINES;
    for await (const [name] of this.#readList()) lastLineOf.lower(name, line--);
    line = MAX_LINES;
    for await (const listed of this.#readList()) {
      const [name, checksum] = listed;
      if (lastLineOf.get(name) !== line--) continue;
      if (this.#written.has(name) || !(await this.#isGone(listed))) yield lineOf(listed);
      else if (await this.#folder.remove(name, checksum)) this.#removed++;
    }
  }

  /** A page that could not be fetched this time, or that belongs to another crawl, is not gone. */
  async #isGone([, , url, root]: Listed): Promise<boolean> {
    const { store, state } = this.#job;
    const [entry, rootEntry] = (await store.get('urls', [url, root])).map(
      (json): Entry | undefined => json && JSON.parse(json),
    );
    if (rootEntry?.root === undefined) return false;
    if (entry?.state === 'skipped') return entry.reason !== 'depth' && entry.reason !== 'robots';
    if (entry === undefined) {
      // A crawl that finds so much less than the last has more likely met a holding page than a smaller site.
      if (this.#files * 3 < this.#listedFiles) return false;
      const { queued, failed, statuses, skipped } = state.totals;
      const wasRefused = Object.keys(statuses).some((status) => status === '429' || status.startsWith('5'));
      return queued + failed + (skipped.depth ?? 0) === 0 && !wasRefused;
    }
    const [json] = await store.get('records', [idKey(entry.id ?? 0)]);
    const record = json === undefined ? undefined : (JSON.parse(json) as RecordRow).record;
    if (record?.outcome === 'http-error') return record.status === 404 || record.status === 410;
    return record !== undefined && record.outcome !== 'failed';
  }

  async *#readList(): AsyncGenerator<Listed> {
    if (!fs.existsSync(this.#list)) return;
    for await (const line of readline.createInterface(fs.createReadStream(this.#list))) {
      const listed = parseLine(line);
      if (listed !== undefined) yield listed;
    }
  }
}

/** The line break comes first, because a killed export may have left half a line. */
function lineOf(listed: Listed): string {
  return `\n${JSON.stringify(listed)}`;
}

function parseLine(line: string): Listed | undefined {
  try {
    const listed = JSON.parse(line);
    return listed.map((value: unknown) => typeof value).join() === 'string,number,string,string' ? listed : undefined;
  } catch {
    return undefined;
  }
}
