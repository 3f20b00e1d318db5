import type { MonoTypeOperatorFunction } from 'rxjs';
import { asyncStep } from './step.js';
import type { AsyncStep, Visit } from './types/visit.js';

/** Makes the `page` of a response that is HTML or of a type that the crawl accepts, and takes a feed's links. */
export function convert(converter: AsyncStep | undefined): MonoTypeOperatorFunction<Visit> {
  return asyncStep(converter);
}
