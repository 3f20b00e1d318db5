import type * as BullMq from 'bullmq';
import type * as Pg from 'pg';
import { RxcrawlError } from '../../errors.js';

export function loadPg(): Promise<typeof Pg> {
  return import('pg').catch(explainAbsence);
}

export function loadBullMq(): Promise<typeof BullMq> {
  return import('bullmq').catch(explainAbsence);
}

function explainAbsence(cause: NodeJS.ErrnoException): never {
  if (cause.code !== 'ERR_MODULE_NOT_FOUND') throw cause;
  throw new RxcrawlError(
    'A crawl in PostgreSQL needs the pg and bullmq packages. ' +
      'Install them beside rxcrawl: npm install pg@8 bullmq@6 (with -g if rxcrawl is global).',
    { cause },
  );
}
