// Where an output's name holds an earlier result, a run writes a partial file beside it, and renames that once whole.
import fs from 'node:fs';
import path from 'node:path';
import { writeError } from '../../errors.js';

/** A shell has opened these, and a rename would part the file from its descriptor. */
const DESCRIPTOR = /^\/(?:dev\/(?:stdout$|stderr$|fd\/)|proc\/)/;

/** Whether writing under this name would destroy something. */
export function holdsResult(file: string): boolean {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  return stats?.isFile() === true && stats.size > 0 && !DESCRIPTOR.test(path.resolve(file));
}

/**
 * The partial file keeps the extensions, so that programs can open it, and has our name in it, so that it is never a
 * file of the user's. It lies beside a link's target, since a rename cannot leave its file system.
 */
export function partialOf(file: string): string {
  const folder = path.dirname(fs.existsSync(file) ? fs.realpathSync(file) : path.resolve(file));
  return path.join(folder, path.basename(file).replace(/(?:\.[^.]+)?(?:\.gz)?$/i, '.rxcrawl-partial$&'));
}

/** Makes an empty partial file, which is no more readable than the earlier result. */
export function createPartial(file: string): string {
  const partial = partialOf(file);
  try {
    const { mode } = fs.statSync(file);
    fs.rmSync(partial, { force: true });
    fs.writeFileSync(partial, '', { flag: 'wx', mode });
    fs.chmodSync(partial, mode);
  } catch (cause) {
    throw writeError(partial, cause);
  }
  return partial;
}

export function promotePartial(file: string, partial: string): void {
  try {
    // Otherwise a power cut could leave the name on a file whose bytes never reached the disk.
    fs.appendFileSync(partial, '', { flush: true });
    fs.renameSync(partial, fs.existsSync(file) ? fs.realpathSync(file) : file);
  } catch (cause) {
    throw writeError(file, cause);
  }
}

/** Removes what an earlier run left beside a file that is now whole. */
export function removePartial(file: string): void {
  if (holdsResult(file) && fs.existsSync(partialOf(file))) fs.rmSync(partialOf(file));
}
