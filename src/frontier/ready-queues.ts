import type { Host } from './hosts/host.js';
import type { Slot } from './slot.js';

/** Hosts that answer, hosts that have not been heard from yet, and hosts that have gone silent. */
export type Lane = 'proven' | 'untried' | 'stalled';

/** How long a silent request may keep a slot that another host is waiting for, at least. */
const GRACE_MS = 1000;

/**
 * Serves ready hosts in turn, and keeps silent hosts from filling the slots: while hosts that answer are waiting,
 * untried ones get a quarter of the slots and stalled ones a sixteenth.
 */
export class Lanes {
  readonly #ready: Record<Lane, Host[]> = { proven: [], untried: [], stalled: [] };
  readonly #busy: Record<Lane, number> = { proven: 0, untried: 0, stalled: 0 };
  readonly #concurrency: number;
  readonly #stalledShare: number;
  /** When a host that answers last took a slot. */
  #provenAt = 0;

  constructor(concurrency: number) {
    this.#concurrency = concurrency;
    this.#stalledShare = Math.ceil(concurrency / 16);
  }

  /** Ready hosts that are not known to be silent. */
  get promising(): number {
    return this.#ready.proven.length + this.#ready.untried.length;
  }

  add(host: Host): void {
    if (host.inLane) return;
    host.inLane = true;
    this.#ready[laneOf(host)].push(host);
  }

  next(now: number): Host | undefined {
    const { proven, untried, stalled } = this.#ready;
    const busy = this.#busy;
    // A host that answers is often without work for a moment, and must find slots free when it has some again.
    const hasSpare = busy.untried + busy.stalled < this.#concurrency * 0.75;
    const host =
      (busy.stalled < this.#stalledShare ? stalled.shift() : undefined) ??
      (busy.untried < this.#concurrency / 4 ? untried.shift() : undefined) ??
      proven.shift() ??
      (hasSpare || now > this.#provenAt + GRACE_MS ? untried.shift() : undefined) ??
      (hasSpare ? stalled.shift() : undefined);
    if (host !== undefined) host.inLane = false;
    return host;
  }

  enter(slot: Slot, lane: Lane = laneOf(slot.host)): void {
    this.leave(slot);
    slot.lane = lane;
    this.#busy[lane]++;
    if (lane === 'proven') this.#provenAt = slot.startedAt;
  }

  leave(slot: Slot): void {
    if (slot.lane !== undefined) this.#busy[slot.lane]--;
    slot.lane = undefined;
  }

  /** Moves the hosts of long-silent requests to the stalled lane, and gives those requests that exceed its share. */
  overdue(slots: Iterable<Slot>, typicalMs: number, now: number): Slot[] {
    const silent = [...slots].filter((slot) => {
      const { slowestMs, lastAnswerAt } = slot.host.health;
      const graceMs = Math.max(GRACE_MS, 4 * (slowestMs ?? typicalMs));
      return slot.lane !== undefined && slot.isUnanswered && now - Math.max(slot.startedAt, lastAnswerAt) > graceMs;
    });
    const silentHosts = new Set(silent.map(({ host }) => host));
    const isWanted = (lane: Host[]): boolean => lane.some((host) => !silentHosts.has(host));
    if (!isWanted(this.#ready.proven) && !isWanted(this.#ready.untried)) return [];
    for (const slot of silent) {
      slot.host.health.stalled = true;
      this.enter(slot, 'stalled');
    }
    return silent.slice(this.#stalledShare);
  }
}

function laneOf({ health }: Host): Lane {
  if (health.stalled) return 'stalled';
  return health.slowestMs === undefined ? 'untried' : 'proven';
}
