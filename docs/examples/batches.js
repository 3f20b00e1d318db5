// Writes batches into PostgreSQL, at the database's pace. Try it: node batches.js shop.example shop.db postgres://…
import pg from 'pg';
import { crawl } from 'rxcrawl';

const [root, db, connectionString] = process.argv.slice(2);
const pool = new pg.Pool({ connectionString });
await pool.query('CREATE TABLE IF NOT EXISTS pages (url text PRIMARY KEY, title text)');

// A batch that was written just before a crash comes again, so the insert must bear repeating.
const INSERT = 'INSERT INTO pages SELECT * FROM unnest($1::text[], $2::text[]) ON CONFLICT DO NOTHING';
await crawl(root, { db }).drain(
  (records) => pool.query(INSERT, [records.map(({ url }) => url), records.map(({ title }) => title)]),
  { size: 500, maxWaitMs: 2000 },
);
await pool.end();
