import { range, serve } from './site.js';
import { itemPath, spaReply } from './spa-handler.js';

/** Serves a single-page app of `size` pages. `overrides` takes pages as `serve` does, by path. */
export function serveSpa(size, overrides = {}) {
  return serve((path) => overrides[path] ?? spaReply(size, path));
}

/** The sorted paths of the app's pages. */
export const spaPaths = (size) => range(size, itemPath).sort();
