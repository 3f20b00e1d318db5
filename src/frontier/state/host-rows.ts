import type { Update } from '../../store/store.js';
import { hostOf } from '../../url/parts.js';
import type { QueuedRequest } from './queue.js';
import { Rows } from './rows.js';
import type { HostRow, State } from './schema.js';

const MAX_NAMED_HOSTS = 20;

/** What the scheduler has learned about a host and wants kept. */
export interface HostNote {
  canary?: string | undefined;
  pausedUntil?: number | undefined;
  /** This run gives up on the host: for a page limit, or for the reason given. */
  leave?: 'limit' | { reason: string } | undefined;
}

/** What one update did to one host. `row` is the result. */
export interface HostChange extends HostNote {
  queued: number;
  pages: number;
  failed: number;
  bytes: number;
  added: QueuedRequest[];
  row?: HostRow;
}

/** Gathers an update's changes by host, and keeps the index of hosts that have URLs waiting. */
export class HostRows {
  readonly changes: Map<string, HostChange> = new Map();
  readonly #update: Update;
  readonly #state: State;

  constructor(update: Update, state: State) {
    this.#update = update;
    this.#state = state;
  }

  change(host: string): HostChange {
    let change = this.changes.get(host);
    if (change === undefined) {
      change = { queued: 0, pages: 0, failed: 0, bytes: 0, added: [] };
      this.changes.set(host, change);
    }
    return change;
  }

  changeFor(url: string): HostChange {
    return this.change(hostOf(url));
  }

  add(request: QueuedRequest): void {
    const change = this.changeFor(request.url);
    change.queued++;
    change.added.push(request);
  }

  async flush(): Promise<void> {
    const rows = new Rows<HostRow>(this.#update, 'hosts');
    await rows.load(this.changes.keys());
    for (const [host, change] of this.changes) {
      const known = rows.get(host);
      if (known === undefined) this.#state.totals.hosts++;
      change.row = known ?? { queued: 0, pages: 0, failed: 0, bytes: 0 };
      this.#apply(host, change.row, change);
      rows.set(host, change.row);
    }
    rows.flush();
  }

  #apply(host: string, row: HostRow, change: HostChange): void {
    const state = this.#state;
    const wasWaiting = row.queued > 0;
    if (wasWaiting && isLeft(row, state)) state.leftHosts--;
    row.queued += change.queued;
    row.pages += change.pages;
    row.failed += change.failed;
    row.bytes += change.bytes;
    row.canary = change.canary ?? row.canary;
    if (change.pausedUntil !== undefined) row.paused = { run: state.run, until: change.pausedUntil };
    if (change.leave !== undefined) row.left = { run: state.run, ...(change.leave !== 'limit' && change.leave) };
    if (row.left && row.left.reason === undefined && change.added.some((request) => request.revisit))
      row.left = undefined;

    const isWaiting = row.queued > 0;
    if (isWaiting && isLeft(row, state)) state.leftHosts++;
    if (isWaiting && typeof change.leave === 'object' && state.unreachable.length < MAX_NAMED_HOSTS) {
      state.unreachable.push({ host, reason: change.leave.reason });
    }
    if (isWaiting === wasWaiting) return;
    state.waitingHosts += isWaiting ? 1 : -1;
    this.#update.writes.push({ table: 'waiting', key: host, value: isWaiting ? '' : undefined });
  }
}

export function isLeft(row: HostRow, state: State): boolean {
  return row.left?.run === state.run;
}
