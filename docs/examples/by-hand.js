// The whole pipeline from its exported parts, with a step of our own. Try it: node by-hand.js shop.example shop.db
import { assemble } from 'rxcrawl';
import { commit, dedupe, extract, fetchPage, save } from 'rxcrawl/operators';
import { expand, merge, mergeMap, of, tap } from 'rxjs';

const [root, db] = process.argv.slice(2);

const records = assemble(root, { db }, ({ frontier, fetcher, store, settings }) => {
  const visit = (lease) =>
    of(lease).pipe(
      fetchPage(fetcher),
      save(store),
      extract(),
      tap((current) => {
        current.links = current.links?.filter((link) => !link.includes('?sort='));
      }),
      dedupe(frontier),
      commit(frontier),
    );
  return of(undefined).pipe(
    expand(() => merge(frontier.lease().pipe(mergeMap(visit, settings.concurrency)), frontier.alarm())),
  );
});

for await (const record of records) console.log(JSON.stringify(record));
