// Loading hundreds of modules one by one takes longer than a small crawl, so each entry point is a bundle.
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'rolldown';
import manifest from './package.json' with { type: 'json' };

// Under Node the package offers only CommonJS, from which nothing can be left out.
const rxjsModules = fileURLToPath(new URL('dist/esm/index.js', import.meta.resolve('rxjs/package.json')));
const { dependencies, peerDependencies } = manifest;
const packages = Object.keys({ ...dependencies, ...peerDependencies });
const isPackage = (id) => packages.some((name) => id === name || id.startsWith(`${name}/`));
const common = { platform: 'node', transform: { target: 'node20.19' } };
// What every crawl loads is one file. The rest is loaded on first use.
const output = {
  cleanDir: true,
  chunkFileNames: 'parts/[name].js',
  codeSplitting: { groups: [{ name: 'core', tags: ['$initial'], test: /\/(src|rxjs|tslib)\// }] },
};

export default defineConfig([
  {
    ...common,
    input: { index: 'src/index.ts', operators: 'operators/index.ts' },
    external: isPackage,
    output: { ...output, dir: 'dist/library' },
  },
  {
    // The library shares its user's RxJS. The command has no need to, and takes in the little of it that it uses.
    ...common,
    input: { main: 'src/cli/main.ts' },
    external: (id) => isPackage(id) && id !== 'rxjs',
    resolve: { alias: { rxjs: rxjsModules } },
    output: {
      ...output,
      dir: 'dist/cli',
      banner: '/*! May include parts of RxJS, under the Apache License 2.0: see LICENSE.txt in the rxjs package. */',
    },
  },
]);
