import { RxcrawlError } from '../../errors.js';
import { checkFormat, FORMAT, type Write } from '../store.js';
import type { ElementType } from './arrays.js';
import type { Database } from './database.js';
import type { Query } from './session.js';

/** BullMQ's tables are here too, so that one `DROP SCHEMA` removes everything. */
export const SCHEMA = 'rxcrawl';
/** The first half of our advisory locks' keys: "rxcr". The second is a crawl's id, or 0 for making the tables. */
export const LOCK_SPACE = 0x72786372;

export const VALUE_TYPES: Record<Write['table'], ElementType> = {
  meta: 'text',
  urls: 'text',
  queue: 'text',
  hosts: 'text',
  waiting: 'text',
  scope: 'text',
  shortcuts: 'text',
  redirects: 'text',
  records: 'text',
  roots: 'text',
  digests: 'text',
  held: 'text',
  traps: 'text',
  details: 'text',
  bodies: 'bytea',
};

export function tableName(table: string): string {
  return `${SCHEMA}.crawl_${table}`;
}

/** Makes the tables and the crawl, where they do not exist, and gives the crawl's id. */
export async function ensureCrawl(database: Database, name: string): Promise<number> {
  await database.persist(async () => {
    const { query } = await database.line.session();
    if (await hasTables(query)) return;
    await query({ text: `BEGIN; SELECT pg_advisory_xact_lock(${LOCK_SPACE}, 0)` });
    if (!(await hasTables(query))) await query({ text: definition() });
    await query({ text: 'COMMIT' });
  });
  await checkTables(database);
  await database.query({
    text: `INSERT INTO ${SCHEMA}.crawls (name) VALUES ($1) ON CONFLICT DO NOTHING`,
    values: [name],
  });
  return findCrawl(database, name);
}

export async function findCrawl(database: Database, name: string): Promise<number> {
  const missing = `There is no crawl named "${name}" at ${database.address.name}.`;
  if (!(await hasTables(database.query))) throw new RxcrawlError(`${missing} It holds no crawls.`);
  await checkTables(database);
  const crawls = await database.query<{ id: number; name: string }>({ text: `SELECT id, name FROM ${SCHEMA}.crawls` });
  const found = crawls.find((crawl) => crawl.name === name);
  if (found !== undefined) return found.id;
  const names = crawls.map((crawl) => `"${crawl.name}"`).sort();
  throw new RxcrawlError(`${missing} It holds ${names.join(', ') || 'no crawls'}.`);
}

async function hasTables(query: Query): Promise<boolean> {
  const text = `SELECT FROM pg_tables WHERE schemaname = '${SCHEMA}' AND tablename = 'crawl_format'`;
  return (await query({ text })).length > 0;
}

async function checkTables({ query, address }: Database): Promise<void> {
  const [row] = await query<{ format: number }>({ text: `SELECT format FROM ${tableName('format')}` });
  checkFormat(row?.format, address.name);
}

function definition(): string {
  const tables = Object.entries(VALUE_TYPES).map(
    ([table, type]) => `
      CREATE TABLE ${tableName(table)} (
        crawl integer NOT NULL,
        head text COLLATE "C" NOT NULL,
        digest text COLLATE "C" NOT NULL,
        tail text COLLATE "C" NOT NULL,
        value ${type} NOT NULL,
        PRIMARY KEY (crawl, head, digest))`,
  );
  // Bodies are compressed under the crawl's lock, and LZ4, where the server has it, is much faster than the default.
  return `
    CREATE SCHEMA IF NOT EXISTS ${SCHEMA};
    CREATE TABLE ${tableName('format')} AS SELECT ${FORMAT} AS format;
    CREATE TABLE ${SCHEMA}.crawls (
      id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      name text NOT NULL UNIQUE,
      fences jsonb NOT NULL DEFAULT '{}');
    CREATE TABLE ${tableName('receipts')} (writer uuid PRIMARY KEY, serial bigint NOT NULL);
    ${tables.join(';')};
    DO $$ BEGIN
      EXECUTE 'ALTER TABLE ${tableName('bodies')} ALTER value SET COMPRESSION lz4';
    EXCEPTION WHEN feature_not_supported OR syntax_error THEN NULL;
    END $$`;
}
