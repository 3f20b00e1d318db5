import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';

/** A folder that goes when the test ends. Gives a function from a name to its path, which also writes any content. */
export function scratch() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'rxtest-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return (name = '', content = undefined) => {
    const file = path.join(folder, name);
    if (content !== undefined) fs.writeFileSync(file, content);
    return file;
  };
}
