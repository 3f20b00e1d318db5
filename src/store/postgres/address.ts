import type * as Pg from 'pg';
import { messageOf, UsageError } from '../../errors.js';

/** Where the database is. What the URL leaves out comes from the PG variables. */
export interface Address {
  config: Pg.ClientConfig;
  /** For messages: it has no password. */
  name: string;
}

const CONNECT_MS = 10_000;
/** Only a server that has vanished without closing its socket is silent for this long. */
const ANSWER_MS = 120_000;
/** The sign of a password that holds a `/`, `?` or `#`, part of which would be shown as the host or the database. */
const STRAY_AT = /\/\/[^/?#]*[/?#].*@/s;
const ADVICE = 'Percent-encode any @ / ? or # in its password and parameters, or put the password in PGPASSWORD.';

export function readAddress(pg: typeof Pg, url: string): Address {
  if (STRAY_AT.test(url)) throw new UsageError(`The PostgreSQL URL is not valid. ${ADVICE}`);
  const [base, query] = url.split(/\?(.*)/s);
  // In the URL, `options` would override those by which BullMQ finds its tables. Beside it, the two are joined.
  const parameters = new URLSearchParams(query);
  const options = parameters.get('options') ?? process.env.PGOPTIONS;
  const others = query?.split('&').filter((parameter) => !parameter.startsWith('options='));
  const config: Pg.ClientConfig = {
    connectionString: others === undefined ? base : `${base}?${others.join('&')}`,
    options,
    fallback_application_name: 'rxcrawl',
    connectionTimeoutMillis: CONNECT_MS,
    query_timeout: ANSWER_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: CONNECT_MS,
  };
  try {
    const { host, port, database = '' } = new pg.Client(config);
    return { config, name: `${host}:${port}/${database}` };
  } catch (cause) {
    // No `cause`: a URL parser's error may hold the URL.
    const isSyntax = cause instanceof TypeError || cause instanceof URIError;
    throw new UsageError(`The PostgreSQL URL is not valid. ${isSyntax ? ADVICE : messageOf(cause)}`);
  }
}
