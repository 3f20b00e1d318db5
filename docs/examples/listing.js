// From a listing to its detail pages, with what the listing said. Try it: node listing.js shop.example
import { crawl } from 'rxcrawl';
import { stage } from 'rxcrawl/operators';

const shop = stage((page) => {
  page.links = page.linksIn('a.next');
  if (page.context) {
    page.items.push({ ...page.context, price: page.select('.price')[0] });
    return;
  }
  const names = page.select('.product a');
  for (const [i, url] of page.select('.product a', 'href').entries()) {
    page.enqueue({ url, context: { name: names[i] }, priority: 1 });
  }
});

for await (const { items = [] } of crawl(process.argv[2], { stages: shop })) {
  for (const item of items) console.log(JSON.stringify(item));
}
