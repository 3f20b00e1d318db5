// Signs each request with a token, and renews it when it expires. Try it: node token.js https://api.example/
import { crawl } from 'rxcrawl';

const root = new URL(process.argv[2]);
const newToken = () => fetch(new URL('/token', root), { method: 'POST' }).then((response) => response.text());
let token = newToken();

async function intercept(request, next) {
  if (new URL(request.url).origin !== root.origin) return next(request);
  const used = token;
  request.headers.set('authorization', `Bearer ${await used}`);
  const response = await next(request);
  if (response.status !== 401) return response;
  // Of the requests that are refused together, only the first renews it.
  if (token === used) token = newToken();
  request.headers.set('authorization', `Bearer ${await token}`);
  return next(request);
}

for await (const record of crawl(root, { intercept })) console.log(JSON.stringify(record));
