import { keyword } from '../../../operators/keyword.js';
import { idKey, type State } from '../../frontier/state/schema.js';
import type { Settings } from '../../options/settings.js';
import { reread } from '../../saved/reread.js';
import type { Store } from '../../store/store.js';
import { openFileSink, placeIn } from './file-sink.js';
import { type Outbox, readCheckpoint } from './outbox.js';
import { streamSink } from './sink.js';

const REPLAY_BACKLOG = 256;

/** A run's output, checked against the store and not yet touched. */
export interface PreparedOutput {
  open(outbox: Outbox): Promise<void>;
  /** Delivers the records that earlier runs committed, and that the output or the reader lacks. */
  replay(outbox: Outbox, isStopping: () => boolean): Promise<void>;
}

export async function prepareOutput(store: Store, settings: Settings, state: State): Promise<PreparedOutput> {
  const { output } = settings;
  const member = store.cluster?.member;
  const checkpoint = (await readCheckpoint(store, member ?? '')) ?? { delivered: state.lastId };
  // A new file for a refresh is for that refresh's records. Any other gets the whole crawl.
  const startAfter = state.refresh?.afterId ?? (settings.refreshDepth === undefined ? 0 : state.lastId);
  const history = { mark: checkpoint.file, isNewCrawl: state.lastId === 0, startAfter };
  const place = typeof output === 'string' ? placeIn(output, history) : undefined;
  const after = Math.min(place?.after ?? Infinity, checkpoint.delivered);
  return {
    async open(outbox: Outbox): Promise<void> {
      const sink = typeof output === 'string' ? await openFileSink(output, place) : output && streamSink(output);
      outbox.open(member ?? '', checkpoint, sink);
    },
    async replay(outbox: Outbox, isStopping: () => boolean): Promise<void> {
      if (after >= state.lastId) return;
      const { content, fields, keywords, keywordIn } = settings;
      // The records hold what the stages made, all but the matches.
      const stages = fields.includes('matches') && keywords.length > 0 ? [keyword(keywords, keywordIn)] : [];
      const pages = reread(store, {
        settings: { content, fields, keywords: [], stages },
        keepRoutes: settings.render,
        withBodies: false,
        after: idKey(after),
        takes: ({ hidden, by }) => hidden !== 'dropped' && hidden !== 'history' && by === member,
      });
      for await (const batch of pages) {
        outbox.add(batch.map(({ key, record }) => ({ id: Number.parseInt(key, 36), record })));
        await outbox.shrinkTo(REPLAY_BACKLOG);
        if (isStopping()) return;
      }
    },
  };
}
