// One worker against three on a latency-bound site, and what each page costs the database.
// Needs Linux, PostgreSQL and a build:  npm run build && node test/bench/fleet.js
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import pg from 'pg';
import { startCluster } from '../support/postgres-cluster.js';

const BIN = fileURLToPath(new URL('../../bin/rxcrawl.js', import.meta.url));
const HOSTS = 500;
const PAGE_BYTES = 10_000;
const SLOW = { pages: 6000, latencyMs: 200, concurrency: 16 };
const FAST = { pages: 40_000, latencyMs: 0, concurrency: 64 };
const LONGEST_RUN_MS = 300_000;
const TICKS_A_SECOND = Number(execFileSync('getconf', ['CLK_TCK']));

const range = (length, each) => Array.from({ length }, (_, i) => each(i));

/** Words from a small vocabulary, which compress about as well as prose. */
function prose(bytes) {
  let seed = 1;
  const random = (below) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % below;
  };
  const words = range(200, () => random(36 ** 6).toString(36));
  return range(bytes / 5, () => words[random(words.length)])
    .join(' ')
    .slice(0, bytes);
}

/** Page n is on host n % HOSTS, and links to ten new pages and ten earlier ones. */
async function serveWeb({ pages, latencyMs }) {
  const text = prose(PAGE_BYTES - 1000);
  const origins = [];
  const urlOf = (n) => `${origins[n % HOSTS]}/${n}`;
  const answer = async ({ url }, response) => {
    const n = Number(url.slice(1));
    if (latencyMs > 0) await sleep(latencyMs);
    if (!(n < pages)) return response.writeHead(404).end();
    const links = [...range(10, (k) => 10 * n + k + 1), ...range(10, (k) => Math.floor(n / (k + 2)))];
    const anchors = links.filter((link) => link < pages).map((link) => `<a href="${urlOf(link)}">Page ${link}</a>`);
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' });
    response.end(`<title>Page ${n}</title>${anchors.join('')}<p>${text}</p>`);
  };
  const servers = range(HOSTS, () => http.createServer(answer).listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  origins.push(...servers.map((server) => `http://127.0.0.1:${server.address().port}`));
  return { root: urlOf(0), close: () => servers.map((server) => server.close()) };
}

/** Of the server and its children, living and dead, but for the session that does the measuring. */
function serverCpuMs(server, except) {
  const children = fs.readFileSync(`/proc/${server}/task/${server}/children`, 'utf8').split(' ').filter(Boolean);
  const ticks = (pid) => fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 15);
  const counted = [server, ...children].filter((pid) => Number(pid) !== except);
  return (counted.flatMap(ticks).reduce((sum, each) => sum + Number(each), 0) * 1000) / TICKS_A_SECOND;
}

/** The share of the time that some worker holds the crawl's lock, by sampling. */
async function lockedShare(client, isRunning) {
  const held = 'SELECT FROM rxcrawl.crawls JOIN pg_stat_activity ON backend_xid = crawls.xmax';
  let [samples, hits] = [0, 0];
  for (; isRunning(); samples++) {
    hits += (await client.query({ name: 'held', text: held })).rowCount;
    await sleep(10 + 20 * Math.random());
  }
  return hits / samples;
}

async function work(args) {
  const child = spawn(process.execPath, [BIN, ...args], {
    stdio: ['ignore', 'ignore', 'inherit'],
    timeout: LONGEST_RUN_MS,
  });
  const [code] = await once(child, 'exit');
  if (code !== 0) throw new Error(`A worker ended with status ${code}`);
}

async function measure(cluster, site, workers) {
  const web = await serveWeb(site);
  const db = await cluster.database();
  const args = [web.root, '--db', db, '--scope', 'any', '--allow-private', '-c', `${site.concurrency}`, '-q'];
  // Makes the tables, which is no cost of the pages.
  await work([...args, '--max-pages', '1']);
  const client = new pg.Client(db);
  await client.connect();
  const value = async (expression) => Number((await client.query(`SELECT (${expression}) AS value`)).rows[0].value);
  const sampler = await value('pg_backend_pid()');
  const counters = async () => ({
    disk: await value('pg_database_size(current_database())'),
    wal: await value("pg_current_wal_lsn() - '0/0'"),
    cpuMs: serverCpuMs(cluster.pid(), sampler),
  });

  const before = await counters();
  const startedAt = performance.now();
  let ms;
  const running = Promise.all(range(workers, () => work(args))).finally(() => {
    ms = performance.now() - startedAt;
  });
  const [locked] = await Promise.all([lockedShare(client, () => ms === undefined), running]);
  // So that no session ends while its time is being read.
  await sleep(500);
  const after = await counters();
  const records = await value('SELECT count(*) FROM rxcrawl.crawl_records');
  await client.end();
  web.close();
  if (records !== site.pages) throw new Error(`${records} records, not ${site.pages}`);

  const each = (counter) => (after[counter] - before[counter]) / records;
  const result = { rate: (1000 * records) / ms, cpuMs: each('cpuMs'), lockMs: (locked * ms) / records };
  console.log(
    `  ${workers} worker(s): ${result.rate.toFixed(0)} pages/s in ${(ms / 1000).toFixed(1)} s. Each page: ` +
      `${result.cpuMs.toFixed(2)} ms of server CPU, ${result.lockMs.toFixed(2)} ms under the lock, ` +
      `${each('disk').toFixed(0)} bytes on disk, ${each('wal').toFixed(0)} of WAL. Load ${os.loadavg()[0].toFixed(1)}`,
  );
  return result;
}

const describe = ({ pages, latencyMs, concurrency }) =>
  `${pages} pages of about ${PAGE_BYTES} bytes on ${HOSTS} hosts, ${latencyMs} ms of latency, -c ${concurrency}`;

const cluster = await startCluster();
try {
  console.log(`${os.availableParallelism()} cores for the site, the workers and PostgreSQL; Node ${process.version}`);
  console.log(describe(SLOW));
  const [one, three] = [await measure(cluster, SLOW, 1), await measure(cluster, SLOW, 3)];
  console.log(`  Three workers reach ${(three.rate / one.rate).toFixed(2)} times the rate of one.`);

  // A slow crawl commits a page or two at a time. Near the limit, batches are full and each page costs far less.
  console.log(describe(FAST));
  const { cpuMs, lockMs } = await measure(cluster, FAST, 1);
  await measure(cluster, FAST, 3);
  console.log(
    `  By one worker's figures, a crawl's lock is full at ${(1000 / lockMs).toFixed(0)} pages/s, ` +
      `and one core of the server at ${(1000 / cpuMs).toFixed(0)}.`,
  );
} finally {
  await cluster.remove();
}
