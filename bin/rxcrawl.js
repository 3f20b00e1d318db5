#!/usr/bin/env node
import module from 'node:module';

// From Node 22 on, this keeps compiled code for the next start.
module.enableCompileCache?.();
const { main } = module.createRequire(import.meta.url)('../dist/cli/main.cjs');
await main(process.argv.slice(2));
