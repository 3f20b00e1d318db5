import type { Exchange, HttpRequest, Reply } from '../http/types.js';
import type { Attempt } from './hosts/health.js';
import type { Host } from './hosts/host.js';
import type { Lane } from './ready-queues.js';
import type { Task } from './task.js';

/** What a slot asks of the scheduler that granted it. */
export interface SlotOwner {
  replied(slot: Slot, reply: Reply): void;
  awaitPace(slot: Slot, previous: Reply): Promise<void>;
  sendSubrequest(slot: Slot, request: HttpRequest, send: (request: HttpRequest) => Exchange): Promise<Reply>;
}

/** The frontier's side of a lease. */
export class Slot implements Attempt {
  readonly task: Task;
  readonly host: Host;
  readonly startedAt: number;
  readonly round: number;
  /** The lane whose share it uses up. Undefined for a check on the network, and once its request is over. */
  lane: Lane | undefined;
  /** Whether it counts among its host's requests. */
  onWire = true;
  isOver = false;
  /** Taken back by the frontier: whatever its visit brings is ignored, and its URL stays queued. */
  revoked = false;
  /** Its side requests that are out. */
  sides = 0;
  readonly #owner: SlotOwner;
  #exchange: Exchange | undefined;

  constructor(owner: SlotOwner, host: Host, task: Task, now: number) {
    this.#owner = owner;
    this.host = host;
    this.task = task;
    this.startedAt = now;
    this.round = host.health.round;
  }

  /** Whether a request is out and no answer has begun. */
  get isUnanswered(): boolean {
    return this.onWire && this.#exchange?.heard === false;
  }

  hold(exchange: Exchange): Promise<Reply> {
    this.#exchange?.release();
    this.#exchange = exchange;
    if (this.revoked) exchange.release();
    return exchange.reply;
  }

  replied(reply: Reply): void {
    this.#owner.replied(this, reply);
  }

  awaitPace(previous: Reply): Promise<void> {
    return this.#owner.awaitPace(this, previous);
  }

  sendSubrequest(request: HttpRequest, send: (request: HttpRequest) => Exchange): Promise<Reply> {
    return this.#owner.sendSubrequest(this, request, send);
  }

  revoke(): void {
    this.revoked = this.isOver = true;
    this.release();
  }

  release(): void {
    this.#exchange?.release();
    this.#exchange = undefined;
  }
}
