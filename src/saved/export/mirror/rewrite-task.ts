// Rewrites one file of a mirror, on any thread.
import type { ResponseHeaders } from '../../../../operators/types/record.js';
import { SourceFile } from '../../../html/references/source-file.js';
import type { Task } from '../../../workers/task.js';
import { KnownPaths } from './known-paths.js';
import { type Links, type Replacement, rewrite } from './rewrite.js';
import { type FileMap, type Target, targetIn } from './targets.js';

export interface FileToRewrite {
  url: string;
  headers: ResponseHeaders;
  /** In the mirror. */
  name: string;
  isRendered: boolean;
  /** The targets of URLs that the crawl fetched under other spellings, which only the store knows. */
  spellings?: Map<string, Target>;
}

export interface RewrittenFile {
  /** Absent where the body needs no change. */
  bytes?: Uint8Array | undefined;
  /** The URLs that led to no file. */
  unsaved: string[];
}

export const rewriteFile: Task<FileMap, FileToRewrite, RewrittenFile> = {
  name: 'rewrite',
  start(files): (file: FileToRewrite, body: Buffer) => RewrittenFile {
    const known = new KnownPaths<Replacement>();
    return ({ url, headers, name, isRendered, spellings }, body) => {
      const file = SourceFile.open({ url, body, headers });
      if (file === undefined) return { unsaved: [] };
      const unsaved: string[] = [];
      const findTarget: Links['findTarget'] = (linked, route) => {
        const routed = route === undefined ? undefined : targetIn(files, linked + route);
        const target = routed ?? targetIn(files, linked) ?? spellings?.get(linked);
        if (target === undefined) unsaved.push(linked);
        return target;
      };
      const bytes = rewrite(file, body, name, { findTarget, known }, isRendered);
      return { bytes: bytes === body ? undefined : bytes, unsaved };
    };
  },
};
