import { mergeMap, type OperatorFunction } from 'rxjs';
import type { Lease, Visit } from './types/visit.js';

export interface Downloader {
  download(lease: Lease): Promise<Visit>;
}

/** Makes a lease's request. A URL's failure comes out as a visit like any other, never as an error. */
export function download(downloader: Downloader): OperatorFunction<Lease, Visit> {
  return mergeMap((lease) => downloader.download(lease));
}
