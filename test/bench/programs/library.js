import { crawl } from 'rxcrawl';

const [root, perHost] = process.argv.slice(2);
for await (const record of crawl(root, { db: 'db', perHost: Number(perHost) })) console.log(record.url);
