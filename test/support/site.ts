// Loopback sites for tests. Each closes when its test ends.
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';

export const range = (length, each = (i) => i) => Array.from({ length }, (_, i) => each(i));
export const anchors = (...hrefs) =>
  hrefs
    .flat()
    .map((href) => `<a href="${href}">${href}</a>`)
    .join('');
export const moved = (location, status = 302, headers = {}) => ({ status, headers: { ...headers, location } });
export const typed = (type, body) => ({ headers: { 'content-type': type }, body });

/** Starts any net.Server on a free loopback port. */
export async function listen(server, { address = '127.0.0.1', scheme = 'http' } = {}) {
  const sockets = new Set();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
  });
  await new Promise((resolve) => server.listen(0, address, resolve));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const { port } = server.address();
  const host = `${address}:${port}`;
  return { port, host, sockets, url: (path = '/') => `${scheme}://${host}${path}` };
}

/** A reply that never comes. */
export const SILENCE = () => new Promise(() => {});
/** A reply that breaks the connection. */
export const HANG_UP = ({ request }) => {
  request.socket.destroy();
  return SILENCE();
};

/**
 * Serves `pages`: an object keyed by path, or a function of the path. A page is HTML, or
 * `{ status, headers, body, delayMs }`, or a function of `{ request, response, nth }` that gives one. Others are 404.
 */
export async function serve(pages, { server = http.createServer(), ...where } = {}) {
  const requests = [];
  const counts = new Map();
  const load = { now: 0, peak: 0 };
  server.on('request', async (request, response) => {
    const path = request.url;
    const nth = (counts.get(path) ?? 0) + 1;
    counts.set(path, nth);
    requests.push({ path, method: request.method, headers: request.headers, at: performance.now() });
    load.peak = Math.max(load.peak, ++load.now);
    let counted = true;
    const leave = () => {
      if (counted) load.now--;
      counted = false;
    };
    response.on('close', leave);
    let page = typeof pages === 'function' ? pages(path) : pages[path];
    if (typeof page === 'function') page = await page({ request, response, nth });
    const reply = typeof page === 'string' || Buffer.isBuffer(page) ? { body: page } : (page ?? { status: 404 });
    if (reply.delayMs) await sleep(reply.delayMs);
    leave();
    response.writeHead(reply.status ?? 200, { 'content-type': 'text/html; charset=utf-8', ...reply.headers });
    response.end(reply.body);
  });
  return {
    ...(await listen(server, where)),
    requests,
    load,
    count: (path) => counts.get(path) ?? 0,
    /** The paths asked for, sorted, without robots.txt. */
    asked: () =>
      requests
        .map(({ path }) => path)
        .filter((path) => path !== '/robots.txt')
        .sort(),
  };
}

/** Pages /0 to /(size - 1), each linking to its `fan` children and to /0. */
export function tree(size, { fan = 4, delayMs = 0, filler = '' } = {}) {
  return (path) => {
    const number = /^\/\d+$/.test(path) ? Number(path.slice(1)) : size;
    if (number >= size) return undefined;
    const children = range(fan, (k) => number * fan + k + 1).filter((child) => child < size);
    return { delayMs, body: `<title>${number}</title>${anchors([0, ...children].map((n) => `/${n}`))}${filler}` };
  };
}

/** The sorted paths of a tree's first `size` pages. */
export const treePaths = (size) => range(size, (i) => `/${i}`).sort();
