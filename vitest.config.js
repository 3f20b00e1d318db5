import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// Most tests wait for sockets and processes, so more of them than cores keeps the cores busy.
const maxWorkers = availableParallelism() + 1;

export default defineConfig({
  test: { include: ['test/**/*.test.ts'], testTimeout: 60_000, hookTimeout: 60_000, maxWorkers },
});
