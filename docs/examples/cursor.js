// A JSON API that is paged by a cursor. Try it: node cursor.js api.example/orders
import { crawl } from 'rxcrawl';
import { stage } from 'rxcrawl/operators';

const orders = stage((page) => {
  const { results, cursor } = page.json();
  page.items = results;
  if (cursor) page.enqueue(`?${new URLSearchParams({ cursor })}`);
});

for await (const { items = [] } of crawl(process.argv[2], { accept: 'application/json', stages: orders })) {
  for (const item of items) console.log(JSON.stringify(item));
}
