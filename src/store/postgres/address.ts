// Reads a connection URL as psql does. The driver's own reading differs: for it, sslmode=require checks the
// certificate, and sslmode=prefer never falls back.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import type * as Pg from 'pg';
import { messageOf, UsageError } from '../../errors.js';

/** One way to reach the database. */
export interface Address {
  config: Pg.ClientConfig;
  /** For messages: it has no password. */
  name: string;
}

/** The parameters that we follow, each with the variable that stands in for it. */
const VARIABLES = {
  host: 'PGHOST',
  hostaddr: 'PGHOSTADDR',
  port: 'PGPORT',
  dbname: 'PGDATABASE',
  user: 'PGUSER',
  password: 'PGPASSWORD',
  options: 'PGOPTIONS',
  application_name: 'PGAPPNAME',
  connect_timeout: 'PGCONNECT_TIMEOUT',
  channel_binding: 'PGCHANNELBINDING',
  sslmode: 'PGSSLMODE',
  sslrootcert: 'PGSSLROOTCERT',
  sslcrl: 'PGSSLCRL',
  sslcert: 'PGSSLCERT',
  sslkey: 'PGSSLKEY',
  sslpassword: '',
  sslnegotiation: 'PGSSLNEGOTIATION',
} as const;
/** These tune what we settle ourselves. */
const IGNORED =
  /^(keepalives\w*|tcp_user_timeout|client_encoding|fallback_application_name|target_session_attrs|sslcompression|gssencmode)$/;

type Parameters = { -readonly [Name in keyof typeof VARIABLES]?: string | undefined };

/** By sslmode, whether each try uses TLS. */
const TLS_TRIES = new Map([
  ['disable', [false]],
  ['allow', [false, true]],
  ['prefer', [true, false]],
  ['require', [true]],
  ['verify-ca', [true]],
  ['verify-full', [true]],
]);

const URL_PARTS = /^\w+:\/\/(?:([^:/?]*)(?::([^/?]*))?@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s;
const HOST_AND_PORT = /^(?:\[(.+)\]|([^:]*))(?::(\d*))?$/;
/** The sign of a password that holds a `/`, `?` or `#`, part of which would be shown as the host or the database. */
const STRAY_AT = /\/\/[^/?#]*[/?#].*@/s;
const ADVICE = 'Percent-encode any @ / ? # or % in its password and parameters, or put the password in PGPASSWORD.';
const SOCKET_FOLDERS = ['/var/run/postgresql', '/tmp'];
const CONNECT_SECONDS = 10;
/** Only a server that has vanished without closing its socket is silent for this long. */
const ANSWER_MS = 120_000;

/** The ways to try, in order: each host, with and without TLS as sslmode says. */
export function readAddresses(url: string): Address[] {
  const parameters = readParameters(url);
  const { user = os.userInfo().username, dbname = user } = parameters;
  const [names = [], addresses = [], ports = []] = [parameters.host, parameters.hostaddr, parameters.port].map((list) =>
    list?.split(','),
  );
  return Array.from({ length: Math.max(1, names.length, addresses.length) }).flatMap((_, i) => {
    const port = Number((ports[i] ?? ports[0]) || 5432);
    if (!Number.isInteger(port) || port > 65_535) throw invalid('Its port is no number up to 65535.');
    const host = addresses[i] || names[i] || localServer(port);
    const config: Pg.ClientConfig = {
      host,
      port,
      user,
      database: dbname,
      password: parameters.password,
      options: parameters.options,
      application_name: parameters.application_name ?? 'rxcrawl',
      connectionTimeoutMillis: 1000 * (Number(parameters.connect_timeout) || CONNECT_SECONDS),
      enableChannelBinding: parameters.channel_binding !== 'disable',
      sslnegotiation: parameters.sslnegotiation as Pg.ClientConfig['sslnegotiation'],
      query_timeout: ANSWER_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: 1000 * CONNECT_SECONDS,
    };
    const tries = host.startsWith('/') ? [false as const] : tlsTries(parameters, names[i] || host);
    return tries.map((ssl) => ({ config: { ...config, ssl }, name: `${host}:${port}/${dbname}` }));
  });
}

function readParameters(url: string): Parameters {
  const [, user, password, authority = '', dbname, query] = URL_PARTS.exec(url) ?? [];
  const servers = authority.split(',').map((server) => HOST_AND_PORT.exec(server));
  if (STRAY_AT.test(url) || servers.includes(null)) throw invalid(ADVICE);
  const host = servers.map((server) => server?.[1] ?? server?.[2]).join();
  const port = servers.map((server) => server?.[3]).join();
  const pairs = (query?.split('&') ?? []).filter(Boolean).map((pair) => pair.split(/=(.*)/s));

  const parameters: Parameters = {};
  for (const [name, variable] of Object.entries(VARIABLES)) {
    parameters[name as keyof Parameters] = process.env[variable] || undefined;
  }
  for (const [name = '', value] of [...Object.entries({ user, password, host, port, dbname }), ...pairs]) {
    if (name === 'ssl' && value === 'true') parameters.sslmode = 'require';
    else if (Object.hasOwn(VARIABLES, name)) Object.assign(parameters, value && { [name]: decode(value) });
    else if (!IGNORED.test(name)) throw invalid(`The parameter "${name}" is unknown, or not supported.`);
  }
  return parameters;
}

/** With no host, psql uses a Unix socket. */
function localServer(port: number): string {
  return SOCKET_FOLDERS.find((folder) => fs.existsSync(path.join(folder, `.s.PGSQL.${port}`))) ?? 'localhost';
}

function tlsTries(parameters: Parameters, host: string): (ConnectionOptions | false)[] {
  const usesSystemRoots = parameters.sslrootcert === 'system';
  const { sslmode = usesSystemRoots ? 'verify-full' : 'prefer' } = parameters;
  const tries = TLS_TRIES.get(sslmode);
  if (tries === undefined) throw invalid(`Its sslmode must be one of ${[...TLS_TRIES.keys()].join(', ')}.`);
  if (!tries.includes(true)) return [false];
  const ca = usesSystemRoots ? undefined : readPem(parameters.sslrootcert, 'root.crt');
  // The public authorities vouch for anybody's server, so they prove nothing unless the name is checked too.
  const checksName = sslmode === 'verify-full' || usesSystemRoots;
  if (sslmode === 'verify-ca' && ca === undefined && !checksName) throw invalid('sslmode=verify-ca needs sslrootcert.');
  const tls: ConnectionOptions = {
    host,
    ca,
    crl: readPem(parameters.sslcrl, 'root.crl'),
    cert: readPem(parameters.sslcert, 'postgresql.crt'),
    key: readPem(parameters.sslkey, 'postgresql.key'),
    passphrase: parameters.sslpassword,
    rejectUnauthorized: checksName || ca !== undefined,
    ...(checksName ? {} : { checkServerIdentity: () => undefined }),
  };
  return tries.map((usesTls) => usesTls && { ...tls });
}

/** The file that was named, or else psql's usual one if it exists. */
function readPem(named: string | undefined, usual: string): string | undefined {
  const { APPDATA } = process.env;
  const file = named ?? path.join(APPDATA ?? os.homedir(), APPDATA ? 'postgresql' : '.postgresql', usual);
  try {
    return named === undefined && !fs.existsSync(file) ? undefined : fs.readFileSync(file, 'utf8');
  } catch (cause) {
    throw new UsageError(`${file} cannot be read: ${messageOf(cause)}`, { cause });
  }
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw invalid(ADVICE);
  }
}

function invalid(reason: string): UsageError {
  return new UsageError(`The PostgreSQL URL is not valid. ${reason}`);
}
