import { hostOf, targetOf } from '../../url/parts.js';

const FIRST_TWO_FOLDERS = /^\/(?:[^/?]*\/){0,2}/;
const NUMBERED_FOLDER = /(?<=\/)[^/\d]*\d[^/]*/g;

/**
 * What the URLs of one kind of page have in common: the host, the first two folders, and the names of the parameters.
 * `https://shop.example/tea/12/green?sort=price&page=2` has the shape `shop.example/tea/N/*?page&sort`.
 */
export function shapeOf(url: string): string {
  return hostOf(url) + shapeOfTarget(targetOf(url));
}

/** The same for a `/path?query`. `page` is what stands for the rest of the path. */
export function shapeOfTarget(target: string, page = '*'): string {
  const [folders] = FIRST_TWO_FOLDERS.exec(target) as RegExpExecArray;
  const place = folders.replace(NUMBERED_FOLDER, 'N') + page;
  const query = target.includes('?') && target.split('?', 2)[1];
  if (!query) return place;
  const names = query.split(/[&;]/).map((parameter) => (parameter.split('=', 1)[0] as string).replace(/\d+/g, 'N'));
  return `${place}?${[...new Set(names)].sort().join('&')}`;
}
