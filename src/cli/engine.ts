import v8 from 'node:v8';

/** V8's flags are no stable interface, and one that is unknown prints an error. */
const NEWEST_TESTED_NODE = 24;

// Only the compilers' flags may change in a running process: the garbage collector's can crash it.
const FLAGS = [
  // undici's parser is handed two lines of each response, which is too little to optimise it for.
  '--no-wasm-tier-up --no-wasm-dynamic-tiering',
  // The optimiser shares the cores with the crawl, and its costlier steps pay only in runs of minutes.
  '--max-inlined-bytecode-size-cumulative=300 --no-turbo-loop-peeling',
  // Nearly all code that runs from here on runs for every page.
  '--always-sparkplug',
];

/** For the command alone: the library leaves its host's V8 as it is. */
export function tuneEngine(): void {
  if (Number.parseInt(process.versions.node, 10) <= NEWEST_TESTED_NODE) v8.setFlagsFromString(FLAGS.join(' '));
}
