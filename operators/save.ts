import { identity, type MonoTypeOperatorFunction, tap } from 'rxjs';
import type { Visit } from './types/visit.js';

/**
 * Adds the response's headers and body to the visit's commit, so that they reach the store together with its
 * record, its links and its "done" mark, or not at all. A temporary store keeps neither.
 */
export function save(store: { readonly keepsPages: boolean }): MonoTypeOperatorFunction<Visit> {
  if (!store.keepsPages) return identity;
  return tap((visit) => {
    const { record, reply } = visit;
    if (record === undefined || visit.dropped || reply?.kind !== 'answer') return;
    visit.saved = { headers: reply.headers, body: record.outcome === 'ok' ? reply.body : undefined };
  });
}
