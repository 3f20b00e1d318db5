// Serves three pages on each of a range of loopback addresses, and sends its parent their origins.
import { once } from 'node:events';
import { answer, catalogue, withHosts } from '../servers.js';

const [first, count] = process.argv.slice(2).map(Number);
const pages = catalogue(3, 2);
await withHosts(
  count,
  ({ url }, response) => answer(response, pages(url)),
  (origins) => process.send(origins) && once(process, 'disconnect'),
  first,
);
