import fs from 'node:fs';
import path from 'node:path';
import { RxcrawlError } from '../errors.js';

const USUAL_BROWSERS = [
  // Without a window to keep up to date, these need about half the processor time.
  'chromium-headless-shell',
  'chrome-headless-shell',
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  'chrome',
  'microsoft-edge',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];

function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

function locate(name: string): string | undefined {
  if (path.basename(name) !== name) return isProgram(name) ? path.resolve(name) : undefined;
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter((folder) => folder !== '');
  const files = process.platform === 'win32' ? [name, `${name}.exe`] : [name];
  return folders.flatMap((folder) => files.map((file) => path.resolve(folder, file))).find(isProgram);
}

/** The absolute path of the browser that the user chose, or else of the first usual one. */
export function findBrowser(chosen: string | undefined): string {
  for (const name of chosen === undefined ? USUAL_BROWSERS : [chosen]) {
    const found = locate(name);
    if (found !== undefined) return found;
  }
  const problem =
    chosen === undefined
      ? '--render needs Chromium or Chrome, and none is on PATH.'
      : `The browser ${chosen} is not a program that can be run.`;
  throw new RxcrawlError(
    `${problem} Install one (on Debian: sudo apt install chromium), or give its path with --browser.`,
  );
}
