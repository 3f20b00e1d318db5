// Loading hundreds of modules one by one takes longer than a small crawl, so each entry point is a bundle.
import { defineConfig } from 'rolldown';

const isPackage = (id) => !/^(\.|\/|[a-z]:\\)/i.test(id);
const common = { platform: 'node', transform: { target: 'node20.19' } };

export default defineConfig([
  {
    ...common,
    input: { index: 'src/index.ts', operators: 'operators/index.ts' },
    external: isPackage,
    output: { dir: 'dist/library', chunkFileNames: 'parts/[name].js', cleanDir: true },
  },
  {
    // The library shares its user's RxJS. The command has no need to, and takes in the little of it that it uses.
    ...common,
    input: { main: 'src/cli/main.ts' },
    external: (id) => isPackage(id) && id !== 'rxjs' && id !== 'tslib',
    resolve: { conditionNames: ['es2015', 'import'] },
    output: {
      dir: 'dist/cli',
      chunkFileNames: 'parts/[name].js',
      cleanDir: true,
      banner: '/*! May include parts of RxJS, under the Apache License 2.0: see LICENSE.txt in the rxjs package. */',
    },
  },
]);
