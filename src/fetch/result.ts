// From a finished visit to what the store is to keep of it.
import { failVisit } from '../../operators/failure.js';
import type { Visit } from '../../operators/types/visit.js';
import type { ComparedResult } from '../frontier/commit/outage.js';
import { changeOf, diffOf, earlierVersion, type Version } from '../refresh/change.js';
import { fingerprintOf } from '../refresh/fingerprint.js';
import { digestOf, type Result } from '../rows/schema.js';
import type { Fetched } from './lease.js';
import type { FetcherParts } from './send.js';

export function resultOf(parts: FetcherParts, visit: Visit, fetched: Fetched, isSaved: boolean): Result {
  const { answer, source, earlier, page, reply } = fetched;
  const content = answer?.body ?? answer?.file;
  const isUnchangedFile = content === undefined && reply.status === 304 && earlier?.bodyChunks !== undefined;
  const digest = isUnchangedFile ? earlier.digest : content && digestOf(content);
  const result: Result = { record: visit.record, digest };
  if (parts.refreshing || earlier !== undefined) {
    try {
      noteChange(parts, result, fetched, {
        record: visit.record,
        headers: answer?.headers,
        body: answer?.body,
        digest,
        content: page,
      });
    } catch (thrown) {
      result.record = failVisit(visit, thrown).record;
    }
  }
  const { record } = result;
  if (parts.settings.hasUserStages && page) result.byStages = true;
  // A store keeps no code, so what an earlier run's stages made stands for as long as the page does.
  if (earlier?.byStages && !parts.settings.hasUserStages && result.change === 'unchanged') {
    if (earlier.record.data) record.data = { ...earlier.record.data, ...record.data };
    if (earlier.record.items) record.items = earlier.record.items;
    result.byStages = true;
  }
  result.dropped = visit.dropped;
  result.fields = visit.fields;
  if (!isSaved || visit.dropped || answer === undefined) return result;

  result.headers = answer.headers;
  result.context = visit.lease.request.context;
  result.body = isUnchangedFile ? 'unchanged' : content;
  if (source && content) Object.assign(result, { source: source.body, sourceHeaders: source.headers });
  if (earlier?.isBodyMissing) result.rewritesBody = true;
  return result;
}

function noteChange(parts: FetcherParts, result: ComparedResult, { earlier }: Fetched, now: Version): void {
  const { settings, refreshing } = parts;
  const before = earlier && earlierVersion(earlier, now, settings);
  const change = changeOf(before, now, settings);
  result.change = change;
  if (earlier?.record.outcome === 'ok' && change === 'changed') {
    result.fingerprints = { before: fingerprintOf(earlier), now: fingerprintOf(now) };
  }
  if (!refreshing || change === undefined) return;
  now.record.change = change;
  // Unlike other fields it is stored with the record, since no single saved page could give it again.
  if (change !== 'unchanged' && settings.fields.includes('diff')) now.record.diff = diffOf(before, now, settings);
}
