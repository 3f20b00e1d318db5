// Counts each page's inlinks and clicks. The graph is on disk, and its nodes are the ids of records.
import { LRUCache } from 'lru-cache';
import type { Audit } from '../../../html/audit.js';
import { findEntry, readCurrentRow } from '../../../rows/read.js';
import type { RecordRow } from '../../../rows/schema.js';
import type { Database } from '../../../sqlite/database.js';
import type { KeyedRow } from '../../reread.js';
import type { ExportJob } from '../job.js';
import type { ExportedPage } from './table-writer.js';

const SCHEMA = `
CREATE TABLE scratch.nodes (id INTEGER PRIMARY KEY, targets TEXT, url TEXT, fetchedAt TEXT);
CREATE INDEX scratch.nodes_by_url ON nodes (url, fetchedAt);
CREATE TABLE scratch.inlinks (id INTEGER PRIMARY KEY, count INTEGER);
CREATE TABLE scratch.reached (position INTEGER PRIMARY KEY, id INTEGER UNIQUE, clicks INTEGER)`;
const COUNT_INLINKS = `INSERT INTO inlinks SELECT value, 1 FROM json_each(?) WHERE true
  ON CONFLICT DO UPDATE SET count = count + 1`;
const REACH = 'INSERT OR IGNORE INTO reached (id, clicks) SELECT value, ? FROM json_each(?)';
const NEXT_REACHED = `SELECT position, clicks, targets FROM reached JOIN nodes USING (id)
  WHERE position > ? ORDER BY position LIMIT 1`;
const COUNTS = `SELECT coalesce((SELECT count FROM inlinks WHERE id = ?1), 0) AS inlinks,
  (SELECT clicks FROM reached WHERE id = ?1) AS clicks`;

const CACHED_CHARACTERS = 2_000_000;

interface Target {
  /** As the crawl spells it. */
  url: string;
  /** Its record, and those that it redirects to. */
  ids: number[];
}

export interface LinkCounts {
  inlinks: number;
  clicks: number | null;
}

const isCurrent = ({ hidden }: RecordRow): boolean => hidden === undefined || hidden === 'dropped';
const idOf = (key: string): number => Number.parseInt(key, 36);

export class LinkGraph {
  readonly #database: Database;
  readonly #job: ExportJob;
  readonly #targets = new LRUCache<string, Target>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: (_, url): number => url.length,
  });

  constructor(database: Database, job: ExportJob) {
    this.#database = database;
    this.#job = job;
    database.exec(SCHEMA);
  }

  /** Returns the page's links. An earlier version of a page has none. */
  async add({ key, row }: KeyedRow, audit: Audit | undefined): Promise<ExportedPage['links']> {
    const links: ExportedPage['links'] = new Map();
    if (!isCurrent(row)) return links;
    const { record } = row;
    const id = idOf(key);
    const found = [...(audit?.links ?? [])];
    const targets = await Promise.all(found.map(([url]) => this.#targets.get(url) ?? this.#find(url)));
    for (const [i, { url }] of targets.entries()) {
      const [earlier, texts] = [links.get(url), found[i]?.[1] ?? []];
      links.set(url, earlier ? new Set([...earlier, ...texts]) : texts);
    }
    const ids = JSON.stringify([...new Set(targets.flatMap((target) => target.ids))].filter((other) => other !== id));
    this.#database.run('INSERT INTO nodes VALUES (?, ?, ?, ?)', [id, ids, record.url, record.fetchedAt]);
    this.#database.run(COUNT_INLINKS, [ids]);
    if (await this.#job.isRoot(record)) {
      this.#database.run(REACH, [0, JSON.stringify([id, ...(await this.#find(record.url)).ids])]);
    }
    return links;
  }

  lacks(row: RecordRow): boolean {
    const { url, fetchedAt } = row.record;
    if (!isCurrent(row)) return false;
    return !this.#database.get('SELECT 1 FROM nodes WHERE url = ? AND fetchedAt = ?', [url, fetchedAt]);
  }

  /** A breadth-first search from the roots, with `reached` as its queue. Call it once all the pages are added. */
  *countClicks(): Generator<void> {
    for (let after = 0; ; yield) {
      const node = this.#database.get<{ position: number; clicks: number; targets: string }>(NEXT_REACHED, [after]);
      if (node === undefined) return;
      this.#database.run(REACH, [node.clicks + 1, node.targets]);
      after = node.position;
    }
  }

  countsOf(key: string): LinkCounts {
    return this.#database.get(COUNTS, [idOf(key)]) as LinkCounts;
  }

  async #find(url: string): Promise<Target> {
    const { store } = this.#job;
    let found = await findEntry(store, url);
    const target: Target = { url: found?.key ?? url, ids: [] };
    while (found?.entry.id !== undefined && !target.ids.includes(found.entry.id)) {
      const { id, onward } = found.entry;
      target.ids.push(id);
      // An entry keeps `onward` after its URL has stopped redirecting.
      if (onward === undefined || (await readCurrentRow(store, found.entry))?.record.outcome !== 'redirect') break;
      found = await findEntry(store, onward);
    }
    this.#targets.set(url, target);
    return target;
  }
}
