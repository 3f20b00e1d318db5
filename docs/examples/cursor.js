// A GraphQL API that is paged by a cursor. Try it: node cursor.js api.example/graphql
import { crawl } from 'rxcrawl';
import { stage } from 'rxcrawl/operators';

const query = 'query ($after: String) { orders(after: $after) { nodes { id } pageInfo { endCursor hasNextPage } } }';
// A query only reads, so it may be retried, resumed and refreshed although it is a POST.
const ask = (url, after) => ({ url, json: { query, variables: { after } }, idempotent: true });

const orders = stage((page) => {
  const { nodes, pageInfo } = page.json().data.orders;
  page.items = nodes;
  if (pageInfo.hasNextPage) page.enqueue(ask(page.url, pageInfo.endCursor));
});

for await (const { items = [] } of crawl(ask(process.argv[2]), { accept: 'application/json', stages: orders })) {
  for (const item of items) console.log(JSON.stringify(item));
}
