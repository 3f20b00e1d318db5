// A private PostgreSQL server in a temporary folder, on a loopback port.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { freePort } from './free-port.js';

const DEBIAN = '/usr/lib/postgresql';

/** The folder that has `initdb` and `postgres`, if any. Debian keeps them off the PATH. */
export function findPostgres() {
  const versions = fs.existsSync(DEBIAN) ? fs.readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const folders = [...(process.env.PATH ?? '').split(path.delimiter), ...versions.map((v) => `${DEBIAN}/${v}/bin`)];
  return folders.find((folder) => ['initdb', 'postgres'].every((name) => fs.existsSync(path.join(folder, name))));
}

/** PostgreSQL refuses to run as root. */
function serverUser() {
  if (process.getuid?.() !== 0) return {};
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  return { uid: id('-u'), gid: id('-g') };
}

export async function startCluster() {
  const programs = findPostgres();
  if (programs === undefined) throw new Error('PostgreSQL is not installed. On Debian: sudo apt install postgresql');
  const user = serverUser();
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'rxtest-pg-'));
  const password = randomBytes(12).toString('hex');
  const port = await freePort();
  const asUser = { ...user, cwd: folder, env: { PATH: process.env.PATH, LC_ALL: 'C' } };
  fs.writeFileSync(path.join(folder, 'password'), password);
  if (user.uid !== undefined)
    for (const name of ['', 'password']) fs.chownSync(path.join(folder, name), user.uid, user.gid);
  const setup = ['-D', 'data', '-U', 'crawler', '--pwfile', 'password', '-A', 'md5', '-E', 'UTF8', '--no-sync'];
  await promisify(execFile)(path.join(programs, 'initdb'), setup, asUser);

  let server;
  let databases = 0;
  const url = (database) => `postgres://crawler:${password}@127.0.0.1:${port}/${database}`;
  const killServer = () => server.kill('SIGQUIT');

  function start() {
    // No fsync: `crash` stops the server, not the machine.
    const flags = ['-F', '-D', 'data', '-p', port, '-h', '127.0.0.1', '-k', ''].map(String);
    server = spawn(path.join(programs, 'postgres'), flags, { ...asUser, stdio: ['ignore', 'ignore', 'pipe'] });
    let log = '';
    return new Promise((resolve, reject) => {
      server.once('exit', () => reject(new Error(`PostgreSQL did not start:\n${log}`)));
      server.stderr.on('data', (text) => {
        log = log.slice(-4000) + text;
        if (log.includes('ready to accept connections')) resolve();
      });
    });
  }

  /** With no checkpoint, as in a power cut. */
  async function crash() {
    if (killServer()) await once(server, 'exit');
  }

  process.once('exit', killServer);
  await start();
  return {
    port,
    password,
    start,
    crash,
    pid: () => server.pid,
    /** The URL of a new, empty database. */
    async database(options = '') {
      const name = `test${++databases}`;
      await sql(url('postgres'), `CREATE DATABASE ${name} ${options}`);
      return url(name);
    },
    async remove() {
      await crash();
      process.off('exit', killServer);
      fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

export async function sql(url, text, values) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}
