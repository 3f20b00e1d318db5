import { at, clock } from '../clock.js';
import { describe, failureKind, retryAfterMs } from '../http/failure-kind.js';
import type { Exchange, HttpRequest, Reply } from '../http/types.js';
import type { Settings } from '../options/settings.js';
import type { Host } from './hosts/host.js';
import type { Slot } from './slot.js';

const UNSENT: Reply = {
  kind: 'failure',
  error: { code: 'connection', message: 'the visit that asked for it is over' },
  status: undefined,
  resent: false,
};

interface Waiter {
  slot: Slot;
  host: Host;
  /** False where the visit is over, and the request is not to be sent. */
  go(isWanted: boolean): void;
}

export interface SubrequestHooks {
  hasFreeSlot(): boolean;
  /** A host's load or pace has changed. */
  changed(host: Host): void;
}

/**
 * Paces the requests that a page makes while it is being visited. Each visit may have one out in its own slot, and
 * more in slots that are free. They go before their host's queued URLs.
 */
export class Subrequests {
  /** Requests out beyond the first of each visit. */
  borrowedSlots = 0;
  readonly #settings: Settings;
  readonly #hooks: SubrequestHooks;
  #waiters: Waiter[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(settings: Settings, hooks: SubrequestHooks) {
    this.#settings = settings;
    this.#hooks = hooks;
  }

  async send(slot: Slot, host: Host, request: HttpRequest, send: (request: HttpRequest) => Exchange): Promise<Reply> {
    host.visitors++;
    const isWanted = await new Promise<boolean>((go) => {
      this.#waiters.push({ slot, host, go });
      this.startDue();
    });
    if (!isWanted) {
      host.visitors--;
      return UNSENT;
    }
    request.onStart?.();
    const attempt = { startedAt: clock(), round: host.health.round };
    const exchange = send(request);
    try {
      const reply = await exchange.reply;
      if (failureKind(reply) === 'rate-limited') {
        const now = clock();
        const waitMs = Math.min(retryAfterMs(reply), this.#settings.hostPatienceMs);
        host.health.setBack(attempt, { reason: describe(reply), refused: true, retryAfterMs: waitMs }, now);
      }
      return reply;
    } finally {
      exchange.release();
      host.active--;
      host.visitors--;
      if (--slot.sides > 0) this.borrowedSlots--;
      this.startDue();
      this.#hooks.changed(host);
    }
  }

  startDue(): void {
    if (this.#waiters.length === 0) return;
    const now = clock();
    let soonest = Number.POSITIVE_INFINITY;
    this.#waiters = this.#waiters.filter(({ slot, host, go }) => {
      if (slot.isOver) {
        go(false);
        return false;
      }
      if (host.active >= this.#settings.perHost || (slot.sides > 0 && !this.#hooks.hasFreeSlot())) return true;
      if (host.nextStart > now) {
        soonest = Math.min(soonest, host.nextStart);
        return true;
      }
      host.active++;
      host.health.started(now);
      if (slot.sides++ > 0) this.borrowedSlots++;
      go(true);
      return false;
    });
    clearTimeout(this.#timer);
    if (Number.isFinite(soonest)) this.#timer = at(soonest, () => this.startDue());
  }

  /** Those still waiting are never sent: their visits are abandoned with the crawl. */
  stop(): void {
    this.#waiters = [];
    clearTimeout(this.#timer);
  }
}
