// Converts one share of the HTML files in this folder with mdream's WebAssembly build, and its rule for main content.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

const [share, shares] = process.argv.slice(2).map(Number);
const build = path.resolve(process.env.MDREAM_DIR, 'node_modules/mdream/wasm/mdream_edge');
const { htmlToMarkdown, initSync } = await import(pathToFileURL(`${build}.js`));
initSync({ module: fs.readFileSync(`${build}_bg.wasm`) });
const options = { plugins: { isolateMain: true, filter: { exclude: ['nav', 'footer', 'aside', 'form'] } } };

const names = fs.readdirSync('.', { recursive: true }).filter((name) => name.endsWith('.html'));
const output = fs.openSync(`${share}.jsonl`, 'w');
for (const name of names.sort().filter((_, i) => i % shares === share)) {
  const markdown = htmlToMarkdown(fs.readFileSync(name, 'utf8'), options);
  fs.writeFileSync(output, `${JSON.stringify({ name, markdown })}\n`);
}
