// npm run bench [-- NAME...]. docs/performance.md says what each scenario is and what it needs.
import os from 'node:os';
import { adaptive } from './adaptive.js';
import { jobs } from './jobs.js';
import { isInstalled, Missing } from './measure.js';
import { NETWORKS } from './networks.js';
import { PEERS } from './peers.js';
import { render } from './render.js';
import { SITES } from './sites.js';
import { SIZES } from './sizes.js';
import { hasCrawlee, hasMdream, hasWget2 } from './tools.js';

const SCENARIOS = { ...SITES, ...NETWORKS, ...SIZES, ...PEERS, jobs, render, adaptive };
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENARIOS);
if (!names.every((name) => name in SCENARIOS) || !isInstalled('/usr/bin/time')) {
  console.error(`This needs GNU time, and takes any of: ${Object.keys(SCENARIOS).join(' ')}`);
  process.exit(2);
}

console.log(`Node ${process.version}, ${os.availableParallelism()} ${os.arch()} cores`);
if (!hasWget2) console.log('Without wget2, which is not on PATH.');
if (!hasCrawlee)
  console.log('Without Crawlee: set CRAWLEE_DIR to a folder where crawlee and playwright are installed.');
if (!hasMdream) console.log('Without mdream: set MDREAM_DIR to a folder where it is installed.');
for (const name of names) {
  try {
    for (const line of [await SCENARIOS[name]()].flat()) console.log(`${name.padEnd(8)} ${line}`);
  } catch (error) {
    const isMissing = error instanceof Missing;
    console.log(`${name.padEnd(8)} ${isMissing ? `skipped: ${error.message} is missing` : `FAILED: ${error.message}`}`);
    if (!isMissing) process.exitCode = 1;
  }
}
