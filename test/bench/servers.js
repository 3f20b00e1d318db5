import { once } from 'node:events';
import http from 'node:http';

/** The nth loopback address. */
export const address = (n) => `127.${1 + Math.floor(n / 62_500)}.${Math.floor(n / 250) % 250}.${1 + (n % 250)}`;

/** Runs one request listener on `count` loopback addresses while `work` runs with their origins. */
export async function withHosts(count, listener, work, first = 0) {
  const servers = Array.from({ length: count }, (_, n) =>
    http.createServer((request, response) => listener(request, response, n)).listen(0, address(first + n)),
  );
  try {
    await Promise.all(servers.map((server) => once(server, 'listening')));
    return await work(servers.map((server, n) => `http://${address(first + n)}:${server.address().port}`));
  } finally {
    for (const server of servers) server.close().closeAllConnections();
  }
}

/** A catalogue's page by its path: links to `fan` new pages and to as many old ones. Undefined past `size`. */
export function catalogue(size, fan, filler = '') {
  const link = (id) => `<a href="/shelf/${id}/a-product-with-a-descriptive-name">${id}</a>`;
  return (path) => {
    const id = path === '/' ? 0 : Number(path.split('/')[2]);
    if (!(id < size)) return undefined;
    let links = '';
    for (let k = 1; k <= fan; k++) {
      if (id * fan + k < size) links += link(id * fan + k);
      if (id > 0) links += link(1 + ((id * 2_654_435_761 + k * 40_503) % id));
    }
    return `<!doctype html><title>Product ${id}</title>${links}${filler}`;
  };
}

export function answer(response, body) {
  response.writeHead(body === undefined ? 404 : 200, { 'content-type': 'text/html; charset=utf-8' }).end(body);
}
