import type { Slot } from '../frontier/slot.js';
import { Deadline } from '../http/deadline.js';
import { requestLimitMs } from '../http/time-limit.js';
import type { HttpRequest, Reply } from '../http/types.js';
import { formatDuration } from '../text/units.js';
import type { LiveCrawl } from './page.js';
import { type FetcherParts, sendSubrequest } from './send.js';
import { fetchThrough } from './subrequest.js';

/** What a stage may ask of the crawl, within its page's slot. */
export class SlotCrawl implements LiveCrawl {
  readonly #parts: FetcherParts;
  readonly #slot: Slot;
  #deadline: Deadline | undefined;

  constructor(parts: FetcherParts, slot: Slot) {
    this.#parts = parts;
    this.#slot = slot;
  }

  get signal(): AbortSignal {
    return this.#slot.signal;
  }

  fetch(url: string, init: RequestInit | undefined): Promise<Response> {
    const send = (request: HttpRequest): Promise<Reply> => {
      // Waiting for a host's pace is not the stage's doing, so the clock stops until the request goes out.
      const onStart = this.#deadline?.hold();
      return sendSubrequest(this.#parts, this.#slot, { ...request, onStart }).finally(onStart);
    };
    return fetchThrough(send, this.#parts.settings.maxRedirects, url, init);
  }

  limitTime(expire: (error: Error) => void): () => void {
    const limitMs = requestLimitMs(this.#parts.settings.timeoutMs);
    const deadline = new Deadline(limitMs, () => {
      const error = new DOMException(`the stages did not finish within ${formatDuration(limitMs)}`, 'TimeoutError');
      // In this order, so that the page fails with this error, and not with whatever a stage makes of the signal.
      expire(error);
      this.#slot.abort(error);
    });
    this.#deadline = deadline;
    return () => deadline.stop();
  }
}
