// Runs the built command, and other programs, as real processes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { view } from './crawl.js';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
export const BIN = `${PROJECT}bin/rxcrawl.js`;

export const parseJsonl = (text) => text.split('\n').flatMap((line) => (line === '' ? [] : [JSON.parse(line)]));
export const readJsonl = (file) => view(parseJsonl(fs.readFileSync(file, 'utf8')));
export const until = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 2 });

/** `result` resolves when the process has ended. With `paused`, nothing reads its standard output until `resume()`. */
export function startProgram(program, args, { env = {}, input = '', cwd = undefined, paused = false } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !/_proxy$/i.test(name));
  const child = spawn(program, args.map(String), { cwd, env: { ...Object.fromEntries(inherited), ...env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  const read = (name) =>
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  read('stderr');
  if (!paused) read('stdout');
  child.stdin.on('error', () => {}).end(input);
  const result = once(child, 'close').then(([code]) => ({
    code,
    ...output,
    get printed() {
      return view(parseJsonl(output.stdout));
    },
  }));
  return { child, output, result, resume: () => read('stdout') };
}

export const start = (args, options = {}) => startProgram(process.execPath, [BIN, ...args], options);
export const rxcrawl = (...args) => start(args).result;
