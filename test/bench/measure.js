// Whole processes, timed from outside.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const LIMIT_S = 900;

export const here = (name) => fileURLToPath(new URL(name, import.meta.url));
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const workFolder = fs.mkdtempSync(path.join(os.tmpdir(), 'rxbench-'));
process.on('exit', () => fs.rmSync(workFolder, { recursive: true, force: true }));

/** Thrown where a scenario needs something that is not installed. */
export class Missing extends Error {}

export function isInstalled(program) {
  try {
    return execFileSync('sh', ['-c', `command -v ${program}`]).length > 0;
  } catch {
    return false;
  }
}

export function freshFolder() {
  const folder = path.join(workFolder, 'run');
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder);
  return folder;
}

/** Runs a command to its end. Gives its wall time, its peak resident memory, and its folder. */
export async function measure(command, { cwd = freshFolder(), statuses = [0], env = {} } = {}) {
  const report = path.join(workFolder, 'time.txt');
  const timed = ['-f', '%M', '-o', report, 'timeout', LIMIT_S, ...command].map(String);
  const began = performance.now();
  const child = spawn('/usr/bin/time', timed, { cwd, env: { ...process.env, no_proxy: '*', ...env }, stdio: 'ignore' });
  const [status] = await once(child, 'close');
  const seconds = (performance.now() - began) / 1000;
  if (!statuses.includes(status)) throw new Error(`exit status ${status}: ${command.join(' ').slice(0, 200)}`);
  const mb = Number(/(\d+)\s*$/.exec(fs.readFileSync(report, 'utf8'))[1]) / 1024;
  return { began, seconds, mb, cwd };
}

/** The median time and memory of several runs. */
export const typical = (runs) => ({
  seconds: median(runs.map((run) => run.seconds)),
  mb: median(runs.map((run) => run.mb)),
});
export const cost = ({ seconds, mb }) => `${seconds.toFixed(2)} s, ${mb.toFixed(0)} MB`;
