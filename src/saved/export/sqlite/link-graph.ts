// Counts each page's inlinks and clicks, and collects its inlinks' texts.
// The graph is on disk, and its nodes are the ids of records.
import { LRUCache } from 'lru-cache';
import type { Audit } from '../../../html/audit.js';
import { findEntry, readCurrentRow } from '../../../rows/read.js';
import type { RecordRow } from '../../../rows/schema.js';
import { type Database, sqlText } from '../../../sqlite/database.js';
import type { KeyedRow } from '../../reread.js';
import type { ExportJob } from '../job.js';
import type { ExportedPage } from './table-writer.js';

const SCHEMA = `
CREATE TABLE scratch.nodes (id INTEGER PRIMARY KEY, targets TEXT, url TEXT, fetchedAt TEXT);
CREATE INDEX scratch.nodes_by_url ON nodes (url, fetchedAt);
CREATE TABLE scratch.inlinks (id INTEGER PRIMARY KEY, count INTEGER);
CREATE TABLE scratch.link_texts (id INTEGER, text TEXT, PRIMARY KEY (id, text)) WITHOUT ROWID;
CREATE TABLE scratch.reached (position INTEGER PRIMARY KEY, id INTEGER UNIQUE, clicks INTEGER)`;
const COUNT_INLINKS = `INSERT INTO inlinks SELECT value, 1 FROM json_each(?) WHERE true
  ON CONFLICT DO UPDATE SET count = count + 1`;
const ADD_TEXTS = 'INSERT OR IGNORE INTO link_texts SELECT CAST(key AS INTEGER), value FROM json_each(?)';
const TEXTS = `SELECT group_concat(text, ' ') AS texts FROM (SELECT text FROM link_texts WHERE id = ? LIMIT 1000)`;
const REACH = 'INSERT OR IGNORE INTO reached (id, clicks) SELECT value, ? FROM json_each(?)';
const NEXT_REACHED = `SELECT position, clicks, targets FROM reached JOIN nodes USING (id)
  WHERE position > ? ORDER BY position LIMIT 1`;
const COUNTS = `SELECT coalesce((SELECT count FROM inlinks WHERE id = ?1), 0) AS inlinks,
  (SELECT clicks FROM reached WHERE id = ?1) AS clicks`;

const CACHED_CHARACTERS = 2_000_000;
/** A link around a whole teaser has the page's name at its start. */
const MAX_LINK_TEXT = 200;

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
  readonly #keepsTexts: boolean;
  readonly #targets = new LRUCache<string, Target>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: (_, url): number => url.length,
  });

  constructor(database: Database, job: ExportJob, keepsTexts: boolean) {
    this.#database = database;
    this.#job = job;
    this.#keepsTexts = keepsTexts;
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
    if (this.#keepsTexts) {
      const members = targets.flatMap(({ ids }, i) => {
        const target = ids.at(-1) ?? id;
        const texts = target === id ? [] : (found[i]?.[1] ?? []);
        return texts.map((text) => `"${target}":${JSON.stringify(sqlText(text.slice(0, MAX_LINK_TEXT)))}`);
      });
      this.#database.run(ADD_TEXTS, [`{${members.join()}}`]);
    }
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

  /** The distinct texts of other pages' links to a page, also through redirects. */
  linkTextsOf(key: string): string {
    return this.#database.get<{ texts: string | null }>(TEXTS, [idOf(key)])?.texts ?? '';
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
