import { type Rework, rework } from '../fetch/rework.js';
import type { RecordRow } from '../frontier/state/schema.js';
import { completeRow } from '../frontier/state/stored-page.js';
import { scan } from '../store/scan.js';
import type { StoreReader } from '../store/store.js';
import type { SavedPage } from './saved-page.js';

/** Bodies are read ahead of the page being worked on, within these bounds. */
const READ_AHEAD = 16;
const READ_AHEAD_BYTES = 8 * 1024 * 1024;

export interface Reread extends Rework {
  /** Read each body even if the settings need none. */
  withBodies: boolean;
  /** Only the records after this key, and those that pass this test. */
  after?: string | undefined;
  takes(row: RecordRow): boolean;
}

/** Saved pages in order of arrival, a few at a time, each through the same operators as a fetched one. */
export async function* reread(store: StoreReader, how: Reread): AsyncGenerator<(SavedPage & { key: string })[]> {
  const { fields, stages } = how.settings;
  const needsBodies = how.withBodies || stages.length > 0 || fields.some((field) => field !== 'headers');
  for await (const batch of scan(store, 'records', how.after)) {
    const rows = batch
      .map(([key, json]) => ({ key, row: JSON.parse(json) as RecordRow }))
      .filter(({ row }) => how.takes(row));
    if (!needsBodies && fields.length === 0) {
      yield rows.map(({ key, row }) => ({
        key,
        record: row.record,
        headers: undefined,
        body: undefined,
        content: undefined,
      }));
      continue;
    }
    while (rows.length > 0) {
      const group = rows.splice(0, groupSize(rows));
      const stored = await Promise.all(group.map(({ key, row }) => completeRow(store, key, row, needsBodies)));
      for (const [i, page] of stored.entries()) {
        const result = await rework(page, how);
        if (result !== undefined) yield [{ ...result, key: group[i]?.key as string }];
      }
    }
  }
}

function groupSize(rows: { row: RecordRow }[]): number {
  let bytes = 0;
  const over = rows.findIndex(({ row }, i) => {
    bytes += row.record.bytes ?? 0;
    return i === READ_AHEAD || (i > 0 && bytes > READ_AHEAD_BYTES);
  });
  return over === -1 ? rows.length : over;
}
