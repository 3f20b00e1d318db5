import fs from 'node:fs';
import path from 'node:path';
import { messageOf, RxcrawlError } from '../../errors.js';
import { FileNames, type SplitName } from './file-names.js';

/** A folder that takes a file for each URL, and lets nothing be written outside it. */
export class OutputFolder {
  readonly #root: string;
  readonly #names = new FileNames();

  constructor(root: string) {
    this.#root = root;
    writing(root, () => fs.mkdirSync(root, { recursive: true }));
  }

  write(url: string, split: SplitName, content: string | Buffer): void {
    const names = this.#names.claim(url, split);
    const file = path.join(this.#root, ...names);
    writing(file, () => {
      let folder = this.#root;
      for (const name of names.slice(0, -1)) {
        folder = path.join(folder, name);
        ensureRealFolder(folder);
      }
      // Writing over what is there would follow a link, whether symbolic or hard.
      if (fs.lstatSync(file, { throwIfNoEntry: false })) fs.unlinkSync(file);
      fs.writeFileSync(file, content, { flag: 'wx' });
    });
  }
}

function ensureRealFolder(folder: string): void {
  const found = fs.lstatSync(folder, { throwIfNoEntry: false });
  if (found === undefined) fs.mkdirSync(folder);
  else if (!found.isDirectory()) throw new Error(`${folder} is a ${found.isSymbolicLink() ? 'symbolic link' : 'file'}`);
}

function writing(target: string, act: () => void): void {
  try {
    act();
  } catch (error) {
    throw new RxcrawlError(`Cannot write ${target}: ${messageOf(error)}`, { cause: error });
  }
}
