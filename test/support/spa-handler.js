// A single-page shop. Every path gives the same empty shell, whose script builds the text and links from a JSON API.
const FAN = 4;
const CACHEABLE = { 'cache-control': 'public, max-age=3600' };

const SHELL = `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>Loading</title>
<link rel="stylesheet" href="/app.css"><script src="/app.js" defer></script></head>
<body><noscript>Please enable JavaScript.</noscript><div id="app"></div></body></html>`;

const SCRIPT = `
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
fetch('/api/items/' + (location.pathname.split('/')[2] ?? 0))
  .then((response) => response.json())
  .then((item) => {
    document.title = item.name;
    document.getElementById('app').append(
      element('main', {},
        element('h1', {}, item.name),
        element('span', { className: 'price' }, item.price),
        ...item.paragraphs.map((text) => element('p', {}, text)),
        ...item.images.map((src) => element('img', { src, alt: '' }))),
      element('nav', {}, ...item.related.map(({ href, name }) => element('a', { href }, name))));
  });`;

const STYLE = `
body { margin: 2rem; font-family: sans-serif; background: url(/images/paper.svg) }
nav a { display: block }
.price { font-weight: bold }`;

const IMAGE = '<svg xmlns="http://www.w3.org/2000/svg" width="80" height="80"><circle cx="40" cy="40" r="30"/></svg>';

/** Item 0 is the front page. */
export const itemPath = (id) => (id === 0 ? '/' : `/items/${id}`);

function item(id, size) {
  const children = Array.from({ length: FAN }, (_, k) => id * FAN + k + 1).filter((child) => child < size);
  return {
    name: `Item ${id}`,
    price: `${id + 1}.50`,
    paragraphs: Array.from({ length: 5 }, (_, k) => `Note ${k + 1} on item ${id}: it is sturdy, light and in stock.`),
    images: [`/images/${id}-front.svg`, `/images/${id}-back.svg`],
    related: [0, ...children].map((other) => ({ href: itemPath(other), name: `See ${other}` })),
  };
}

/** The reply to a path, as `{ status, headers, body }`, in an app of `size` pages. */
export function spaReply(size, path) {
  const reply = (type, body, headers) => ({ status: 200, headers: { 'content-type': type, ...headers }, body });
  if (path === '/app.js') return reply('text/javascript', SCRIPT, CACHEABLE);
  if (path === '/app.css') return reply('text/css', STYLE, CACHEABLE);
  if (path.startsWith('/images/')) return reply('image/svg+xml', IMAGE, CACHEABLE);
  const [, api, id] = /^(\/api)?\/items\/(\d+)$/.exec(path === '/' ? '/items/0' : path) ?? [];
  if (id === undefined || Number(id) >= size) return { ...reply('text/plain', 'Not found'), status: 404 };
  if (api) return reply('application/json', JSON.stringify(item(Number(id), size)));
  return reply('text/html; charset=utf-8', SHELL);
}

/** A node:http request listener for an app of `size` pages, all reachable from `/`. */
export function spaHandler(size) {
  return (request, response) => {
    const { status, headers, body } = spaReply(size, request.url);
    response.writeHead(status, headers).end(body);
  };
}
