import type { StoreReader } from '../../store/store.js';
import type { QueuedRequest } from '../state/queue.js';
import { queueKey } from '../state/queue.js';
import { SortedQueue } from './sorted-queue.js';

/** The front of one host's queue. The store has all of it. */
export class HostQueue {
  /** Jobs in the store, whether or not they have been read. */
  stored = 0;
  readonly #host: string;
  readonly #next = new SortedQueue(byTurn);
  /** Retries that are not due yet, soonest first. */
  readonly #later = new SortedQueue(byTime);
  /** The turns of requests that have been read and are still in the store: here, in a slot, or awaiting a commit. */
  readonly #held = new Set<number>();
  /** No unread request's key comes before this. Starting there saves stepping over every deleted key. */
  #cursor: string;

  constructor(host: string) {
    this.#host = host;
    this.#cursor = `${host} `;
  }

  get unread(): number {
    return Math.max(0, this.stored - this.#held.size);
  }

  /** Jobs that were taken and whose outcome is not committed. */
  get out(): number {
    return this.#held.size - this.#next.length - this.#later.length;
  }

  get nextRetryAt(): number {
    return this.#later.first?.notBefore ?? Number.POSITIVE_INFINITY;
  }

  peek(now: number): QueuedRequest | undefined {
    while (this.nextRetryAt <= now) this.#next.add(this.#later.shift() as QueuedRequest);
    while ((this.#next.first?.notBefore ?? 0) > now) this.#later.add(this.#next.shift() as QueuedRequest);
    return this.#next.first;
  }

  take(): void {
    this.#next.shift();
  }

  putBack(request: QueuedRequest): void {
    if (this.#held.has(request.turn)) this.#next.add(request);
  }

  release(request: QueuedRequest): void {
    this.#held.delete(request.turn);
  }

  /** Takes in a commit's result. While all of the queue fits in memory, nothing is read back from the store. */
  committed(stored: number, added: readonly QueuedRequest[], capacity: number): void {
    const isWhole = stored - added.length <= this.#held.size;
    let firstUnread: QueuedRequest | undefined;
    this.stored = stored;
    for (const request of added) {
      // A redirect's target goes to the front, and moving the cursor back there would be slow.
      const room = request.hops !== undefined ? 2 * capacity : isWhole ? capacity : 0;
      if (this.#next.length < room) this.#hold(request);
      else if (firstUnread === undefined || byTurn(request, firstUnread) < 0) firstUnread = request;
    }
    if (firstUnread === undefined) return;
    const justBefore = queueKey(firstUnread).slice(0, -1);
    if (isWhole || justBefore < this.#cursor) this.#cursor = justBefore;
  }

  isLow(capacity: number): boolean {
    return this.unread > 0 && this.#next.length <= capacity / 2 && this.#later.length < capacity;
  }

  /** Must not overlap a commit. */
  async refill(store: StoreReader, capacity: number): Promise<void> {
    const start = `${this.#host} `;
    const after = this.#cursor;
    const limit = Math.min(capacity - this.#next.length, this.unread);
    if (limit <= 0) return;
    const rows = await store.range('queue', { after, before: `${this.#host}!`, limit });
    for (const [key, json] of rows) {
      const request: QueuedRequest = JSON.parse(json);
      if (!this.#held.has(request.turn)) this.#hold(request);
      this.#cursor = key;
    }
    if (rows.length === limit) return;
    // Another worker has added requests before the cursor or, if the read began at the start, has done some.
    if (after === start) this.stored = this.#held.size;
    this.#cursor = start;
  }

  #hold(request: QueuedRequest): void {
    this.#held.add(request.turn);
    this.#next.add(request);
  }
}

/** The order of `queueKey`. */
function byTurn(a: QueuedRequest, b: QueuedRequest): number {
  const revisitsFirst = Number(b.revisit === true) - Number(a.revisit === true);
  const redirectsFirst = Number(b.hops !== undefined) - Number(a.hops !== undefined);
  return revisitsFirst || a.depth - b.depth || redirectsFirst || a.turn - b.turn;
}

function byTime(a: QueuedRequest, b: QueuedRequest): number {
  return (a.notBefore ?? 0) - (b.notBefore ?? 0);
}
