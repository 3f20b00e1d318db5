import { hostOf, targetOf } from '../../url/parts.js';

const NAMED_FOLDERS = 2;

/**
 * What the URLs of one kind of page have in common: the host, the first two folders, and the names of the parameters.
 * `https://shop.example/tea/12/green?sort=price&page=2` has the shape `shop.example/tea/N/*?page&sort`.
 */
export function shapeOf(url: string): string {
  const [path = '', query] = targetOf(url).split('?', 2);
  const folders = path.split('/').slice(1, -1).slice(0, NAMED_FOLDERS);
  const place = [hostOf(url), ...folders.map((folder) => (/\d/.test(folder) ? 'N' : folder)), '*'].join('/');
  if (!query) return place;
  const names = query.split(/[&;]/).map((parameter) => (parameter.split('=', 1)[0] as string).replace(/\d+/g, 'N'));
  return `${place}?${[...new Set(names)].sort().join('&')}`;
}
