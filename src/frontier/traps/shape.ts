import { hostOf, targetOf } from '../../url/parts.js';

const NAMED_FOLDERS = 2;

/**
 * What the URLs of one kind of page have in common: the host, the first two folders, and the names of the parameters.
 * `https://shop.example/tea/12/green?sort=price&page=2` has the shape `shop.example/tea/N/*?page&sort`.
 */
export function shapeOf(url: string): string {
  // This runs for every page, so it takes out only the folders that it needs.
  const target = targetOf(url);
  const mark = target.indexOf('?');
  const path = mark === -1 ? target : target.slice(0, mark);
  let place = `${hostOf(url)}/`;
  for (let start = 1, count = 0; count < NAMED_FOLDERS; count++) {
    const end = path.indexOf('/', start);
    if (end === -1) break;
    const folder = path.slice(start, end);
    place += /\d/.test(folder) ? 'N/' : `${folder}/`;
    start = end + 1;
  }
  place += '*';
  const query = mark === -1 ? '' : target.slice(mark + 1).split('?', 1)[0];
  if (!query) return place;
  const names = query.split(/[&;]/).map((parameter) => (parameter.split('=', 1)[0] as string).replace(/\d+/g, 'N'));
  return `${place}?${[...new Set(names)].sort().join('&')}`;
}
