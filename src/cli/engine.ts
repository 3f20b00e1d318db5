import v8 from 'node:v8';

/** V8's flags are no stable interface, and one that is unknown prints an error. */
const NEWEST_TESTED_NODE = 24;

/**
 * The optimising compilers share the cores with the crawl, and cost it more than they give back: undici's parser is
 * handed two lines of each response, and deep inlining pays only in runs of minutes. The library leaves V8 alone.
 */
export function tuneEngine(): void {
  if (Number.parseInt(process.versions.node, 10) > NEWEST_TESTED_NODE) return;
  v8.setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering --max-inlined-bytecode-size-cumulative=300');
}
