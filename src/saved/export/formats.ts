import { UsageError } from '../../errors.js';

export interface Format {
  name: string;
  /** An output with such a name has this format, unless another is asked for. */
  fileName?: RegExp;
  /** It writes a folder, and not a file or a stream. */
  isFolder?: true;
  /** It is made from pages' bodies, so a crawl must keep them. */
  needsBodies?: true;
  /** It is of use only with the pages' assets. */
  needsAssets?: true;
}

const FORMATS = [
  { name: 'jsonl' },
  { name: 'csv', fileName: /\.csv(?:\.gz)?$/i },
  { name: 'markdown', isFolder: true, needsBodies: true },
  { name: 'files', isFolder: true, needsBodies: true },
  { name: 'mirror', isFolder: true, needsBodies: true, needsAssets: true },
  { name: 'warc', fileName: /\.warc(?:\.gz)?$/i, needsBodies: true, needsAssets: true },
] as const satisfies Format[];

export type FormatName = 'jsonl' | 'csv' | 'markdown' | 'files' | 'mirror' | 'warc';

export const EXPORT_FORMATS: readonly FormatName[] = FORMATS.map(({ name }) => name);

/** The format that is asked for, or else the one that the output's name says, or else JSONL. */
export function formatOf(
  name: string | null | undefined,
  output: unknown,
): Format & { name: FormatName; gzip: boolean } {
  const path = typeof output === 'string' ? output : undefined;
  const formats: readonly (Format & { name: FormatName })[] = FORMATS;
  const format =
    name === undefined || name === null
      ? (formats.find(({ fileName }) => fileName?.test(path ?? '')) ?? formats[0])
      : formats.find((each) => each.name === String(name).toLowerCase());
  if (format === undefined) throw new UsageError(`--format takes ${EXPORT_FORMATS.join(', ')}.`);
  if (format.isFolder && path === undefined) {
    throw new UsageError(`--format ${format.name} needs a folder, given by --output.`);
  }
  return { ...format, gzip: !format.isFolder && /\.gz$/i.test(path ?? '') };
}
