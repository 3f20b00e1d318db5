// Imports run one way: bin -> src/cli -> src -> operators.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT } from '../support/command.js';

/** Each import in a folder, as its file and a package's name or a path from the project's root. */
function importsIn(folder) {
  const files = fs.readdirSync(PROJECT + folder, { recursive: true }).filter((name) => /\.[jt]s$/.test(name));
  const imports = files.flatMap((name) => {
    const file = path.posix.join(folder, name);
    const targets = fs.readFileSync(PROJECT + file, 'utf8').matchAll(/(?:\bfrom |\bimport[ (])'([^']+)'/g);
    return [...targets].map(([, to]) => [file, to.startsWith('.') ? path.posix.join(file, '..', to) : to]);
  });
  expect(imports).not.toEqual([]);
  return imports;
}

test('operators import only rxjs and their siblings', () => {
  expect(importsIn('operators').filter(([, to]) => to !== 'rxjs' && !to.startsWith('operators/'))).toEqual([]);
});

test('the library does not import the command', () => {
  const library = importsIn('src').filter(([file]) => !file.startsWith('src/cli/'));
  expect(library.filter(([, to]) => /^(src\/cli|bin|test)\/|^commander$/.test(to))).toEqual([]);
});

test('the command uses only the public API', () => {
  expect(importsIn('src/cli').filter(([, to]) => /^(operators\/|src\/(?!cli\/|index\.js$))/.test(to))).toEqual([]);
});

test('no folder of src takes part in a cycle, not even by types', () => {
  const folderOf = (file) =>
    file
      .split('/', 2)
      .join('/')
      .replace(/\.[jt]s$/, '');
  const imported = new Map();
  for (const [from, to] of importsIn('src').map((pair) => pair.map(folderOf))) {
    if (to.startsWith('src/') && to !== from) imported.set(from, (imported.get(from) ?? new Set()).add(to));
  }
  const cycleFrom = (chain) => {
    const next = [...(imported.get(chain.at(-1)) ?? [])];
    if (next.includes(chain[0])) return chain.join(' -> ');
    return next.reduce(
      (found, folder) => found ?? (chain.includes(folder) ? undefined : cycleFrom([...chain, folder])),
      undefined,
    );
  };
  expect([...imported.keys()].flatMap((folder) => cycleFrom([folder]) ?? [])).toEqual([]);
});
