#!/usr/bin/env node
import module from 'node:module';

// From Node 22 on, this keeps compiled code for the next start.
module.enableCompileCache?.();
const { main } = await import('../dist/cli/main.js');
await main(process.argv.slice(2));
