import { LRUCache } from 'lru-cache';
import { type Database, sqlText } from '../../../sqlite/database.js';
import type { ExportedPage, TableWriter } from './table-writer.js';

// Two URLs in each row, and again in the indexes, would make the file several times as large.
const SCHEMA = `
CREATE TABLE link_urls (id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE);
CREATE TABLE link_ids (source INTEGER REFERENCES link_urls, target INTEGER REFERENCES link_urls, text TEXT);
CREATE INDEX link_ids_by_source ON link_ids (source);
CREATE INDEX link_ids_by_target ON link_ids (target);
CREATE VIEW links AS SELECT s.url AS source, t.url AS target, text
  FROM link_ids JOIN link_urls s ON s.id = link_ids.source JOIN link_urls t ON t.id = link_ids.target`;
// One statement for a page takes a quarter less time than one for each link. `json_each` allows a key to repeat.
const INSERT = 'INSERT INTO link_ids SELECT ?, CAST(key AS INTEGER), value FROM json_each(?)';

const CACHED_CHARACTERS = 2_000_000;

export function linksTable(database: Database): TableWriter {
  database.exec(SCHEMA);
  const ids = new LRUCache<string, number>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: (_, url): number => url.length,
    memoMethod: (url): number =>
      database.get<{ id: number }>('SELECT id FROM link_urls WHERE url = ?', [url])?.id ??
      database.run('INSERT INTO link_urls (url) VALUES (?)', [url]),
  });
  return {
    add({ record, links }: ExportedPage): void {
      if (links.size === 0) return;
      const source = ids.memo(record.url);
      const members: string[] = [];
      for (const [url, texts] of links) {
        for (const text of texts) members.push(`"${ids.memo(url)}":${JSON.stringify(sqlText(text))}`);
      }
      database.run(INSERT, [source, `{${members.join()}}`]);
    },
  };
}
