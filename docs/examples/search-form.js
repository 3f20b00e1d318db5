// Submits a search form once for each word, with its hidden token. Try it: node search-form.js library.example tea pot
import { crawl } from 'rxcrawl';
import { stage } from 'rxcrawl/operators';

const [root, ...words] = process.argv.slice(2);

const search = stage((page) => {
  page.links = [];
  if (page.context) {
    page.items = page.select('.result').map((title) => ({ word: page.context, title }));
    return;
  }
  const [url] = page.select('form', 'action');
  const [token] = page.select('input[name=token]', 'value');
  for (const word of words) page.enqueue({ url, form: { q: word, token }, context: word });
});

for await (const { items = [] } of crawl(root, { stages: search })) {
  for (const item of items) console.log(JSON.stringify(item));
}
