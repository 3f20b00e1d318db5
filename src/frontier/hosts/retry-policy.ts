import type { CrawlError } from '../../../operators/types/record.js';
import { describe, failureKind, isUnanswered, retryAfterMs } from '../../http/failure-kind.js';
import type { Reply } from '../../http/types.js';
import type { Settings } from '../../options/settings.js';
import { originOf } from '../../url/parts.js';
import type { Network } from '../connectivity.js';
import type { Slot } from '../slot.js';
import type { Outcome } from '../state/outcomes.js';
import type { QueuedRequest } from '../state/queue.js';
import type { Completion } from '../task.js';
import type { Host, Suspect } from './host.js';

const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;
/** Our own network's failure is given this many times the patience that a host gets. */
const NETWORK_PATIENCE = 10;

/**
 * Decides whose fault a failure is. A URL's own costs it a try. Its host's costs it nothing and pauses the host.
 * The evidence is whether the host answers a later request: for another URL, or else for its canary.
 */
export class Judge {
  readonly #settings: Settings;
  readonly #network: Network;
  readonly #decide: (slot: Slot, outcome: Outcome) => void;
  readonly #hasPageLimit: boolean;

  constructor(settings: Settings, network: Network, decide: (slot: Slot, outcome: Outcome) => void) {
    this.#settings = settings;
    this.#network = network;
    this.#decide = decide;
    this.#hasPageLimit = Number.isFinite(Math.min(settings.maxPages, settings.maxPagesPerHost));
  }

  /** A queued URL got a reply with no trouble in it. */
  served(slot: Slot, reply: Reply, now: number): void {
    const { host, task } = slot;
    if (reply.kind === 'failure' && reply.status === undefined) return;
    if (host.health.down) host.access.forgetDoubtfulRules();
    host.health.served(slot, now);
    if (reply.kind === 'answer' && reply.status < 300) host.health.canary = task.url;
    if (host.suspects.length > 0) this.#convictBefore(slot, now);
  }

  request(slot: Slot, request: QueuedRequest, visit: Completion, now: number): void {
    const { reply } = visit;
    const trouble = reply && failureKind(reply);
    const { host } = slot;
    const suspect = { slot, visit, at: now };
    if (reply !== undefined && leavesAsUnnamed(host, reply)) this.#acquit(suspect);
    else if (reply === undefined || trouble === undefined) this.#decide(slot, visit.outcome as Outcome);
    else if (trouble === 'rate-limited') this.#putOff(slot, request, visit, now);
    else if (host.health.down) {
      this.#acquit(suspect);
      if (this.#setBack(slot, reply, now)) host.health.wantsProbe = true;
    } else if (host.health.canary !== undefined) this.#suspect(suspect, reply, now);
    else if (!isUnanswered(reply)) this.#convict(suspect, now);
    else if (this.#strike(slot, reply, now) === 'unproven') this.#acquit(suspect);
    else this.#convict(suspect, now);
  }

  probe(slot: Slot, reply: Reply, now: number): void {
    const { host } = slot;
    const { health } = host;
    const trouble = failureKind(reply);
    if (trouble === undefined) {
      if (health.down) host.access.forgetDoubtfulRules();
      health.vouch(slot, now);
      this.#convictBefore(slot, now);
      health.wantsProbe = host.suspects.length > 0;
      return;
    }
    // The next try is a queued URL, in case it is the canary that has gone bad.
    health.wantsProbe = false;
    health.down ||= trouble !== 'rate-limited';
    this.#setBack(slot, reply, now);
  }

  robots(slot: Slot, { robots }: Completion, reply: Reply, now: number): void {
    const { health, access } = slot.host;
    const { url } = slot.task;
    if (robots !== undefined) {
      const isForbidden = failureKind(reply) !== undefined;
      access.open(url, robots, isForbidden, now);
      health.heard(slot, now);
      if (!isForbidden) health.canary ??= url;
    } else if (access.keepOldRules(url, now) || leavesAsUnnamed(slot.host, reply)) return;
    else if (failureKind(reply) !== undefined && originOf(health.canary ?? '') === originOf(url)) {
      this.#setBack(slot, reply, now);
    } else this.#strike(slot, reply, now);
  }

  /** Asks the canary about suspects for which no other evidence is on its way. */
  seekEvidence(host: Host, now: number): void {
    if (host.suspects.length > 0 && host.queue.peek(now) === undefined) host.health.wantsProbe = true;
  }

  /** Sends a host's suspects back to its queue, at no cost to them. */
  dismiss(host: Host): void {
    for (const suspect of host.suspects.splice(0)) this.#acquit(suspect);
  }

  #suspect(suspect: Suspect, reply: Reply, now: number): void {
    const { host } = suspect.slot;
    const isSilence = reply.kind === 'failure' && reply.error.code === 'timeout' && isUnanswered(reply);
    if (isSilence) {
      host.health.stalled = true;
      if (jobOf(suspect).tries === undefined) host.health.unserved(describe(reply), now);
    }
    const isAlone = host.suspects.length === 0;
    const moreWillGo = !this.#hasPageLimit && host.queue.peek(now) !== undefined;
    // A try that is not the last is not worth a request to the canary.
    if (isAlone && !moreWillGo && !this.#isLastTry(suspect)) this.#convict(suspect, now);
    else {
      host.suspects.push(suspect);
      host.health.wantsProbe ||= !isAlone || !moreWillGo;
    }
    if (isSilence) this.#checkPatience(host, now);
  }

  /** A 429 is the URL's own only if it keeps coming, and comes again straight after the canary was served. */
  #putOff(slot: Slot, request: QueuedRequest, visit: Completion, now: number): void {
    const { health } = slot.host;
    const reply = visit.reply as Reply;
    const refusals = (request.refusals ?? 0) + 1;
    const tries = refusals + (request.tries ?? 0);
    const isOwn = health.canary === undefined || (health.vouched && refusals > 1);
    if (isOwn && tries >= this.#settings.tries) this.#final(slot, visit, tries);
    else this.#decide(slot, { kind: 'retry', request, changes: { refusals } });
    if (refusals === 1) health.unserved(describe(reply), now);
    const isRepeated = this.#setBack(slot, reply, now) && (refusals > 1 || health.failedRounds > 1);
    if (isRepeated && health.canary !== undefined) health.wantsProbe = true;
  }

  /** An origin that has never answered gets only its tries, once our own network is known to work. */
  #strike(slot: Slot, reply: Reply, now: number): 'counted' | 'unproven' {
    const { host, task } = slot;
    const trouble = failureKind(reply);
    const tries = host.access.strike(task.url, this.#pause(slot, reply, now) ? 1 : 0);
    const hasTriesLeft = tries < this.#settings.tries && (trouble === 'transient' || trouble === 'rate-limited');
    if (hasTriesLeft) {
      if (trouble === 'rate-limited') this.#checkPatience(host, now);
      return 'counted';
    }
    if (isUnanswered(reply) && !this.#network.workedSince(host.health.troubleSince ?? now)) {
      this.#checkPatience(host, now);
      return 'unproven';
    }
    host.access.close(task.url, { error: errorOf(task.url, reply), tries }, now);
    host.health.recover();
    if (trouble !== 'rate-limited' || host.health.canary === undefined) host.health.pausedUntil = 0;
    return 'counted';
  }

  #setBack(slot: Slot, reply: Reply, now: number): boolean {
    const { host } = slot;
    this.dismiss(host);
    const isNewRound = this.#pause(slot, reply, now);
    this.#checkPatience(host, now);
    return isNewRound;
  }

  #pause(slot: Slot, reply: Reply, now: number): boolean {
    const { name, health } = slot.host;
    const setback = {
      reason: describe(reply),
      refused: reply.kind === 'answer',
      retryAfterMs: retryAfterMs(reply),
    };
    if (!health.setBack(slot, setback, now)) return false;
    if (isUnanswered(reply)) this.#network.lost(name, health.canary !== undefined, health.troubleSince ?? now, now);
    if (reply.kind === 'failure' && reply.error.code === 'timeout') health.stalled = true;
    this.#settings.log.info?.(`Pausing ${name} for ${Math.round(health.pausedUntil - now)} ms: ${setback.reason}`);
    return true;
  }

  #checkPatience(host: Host, now: number): void {
    const { health } = host;
    const isOurs = this.#network.isDownSince(health.troubleSince ?? now);
    if (!health.exhausts(this.#settings.hostPatienceMs * (isOurs ? NETWORK_PATIENCE : 1), now)) return;
    host.leaving ??= { reason: isOurs ? `no host answers (${health.reason})` : health.reason };
  }

  /** The host answered `witness`, so what failed before that went out failed on its own account. */
  #convictBefore(witness: Slot, now: number): void {
    const { host } = witness;
    const { suspects } = host;
    host.suspects = suspects.filter(({ at }) => at > witness.startedAt);
    for (const suspect of suspects) if (suspect.at <= witness.startedAt) this.#convict(suspect, now);
  }

  #convict(suspect: Suspect, now: number): void {
    const { slot, visit } = suspect;
    const request = jobOf(suspect);
    const tries = triesOf(suspect);
    if (this.#isLastTry(suspect)) {
      this.#final(slot, visit, tries);
      return;
    }
    const notBefore = Math.ceil(now + Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (tries - 1)));
    this.#settings.log.info?.(`Will try ${request.url} again: ${describe(visit.reply as Reply)}`);
    this.#decide(slot, { kind: 'retry', request, changes: { tries, notBefore } });
  }

  #acquit(suspect: Suspect): void {
    this.#decide(suspect.slot, { kind: 'retry', request: jobOf(suspect), changes: {} });
  }

  #final(slot: Slot, visit: Completion, tries: number): void {
    if (visit.outcome?.kind === 'visited') visit.outcome.result.record.tries = tries;
    this.#decide(slot, visit.outcome as Outcome);
  }

  #isLastTry(suspect: Suspect): boolean {
    return failureKind(suspect.visit.reply as Reply) === 'permanent' || triesOf(suspect) >= this.#settings.tries;
  }
}

/** A private host that an earlier run named, and this one does not, keeps its URLs for a run that does. */
function leavesAsUnnamed(host: Host, reply: Reply): boolean {
  const isUnnamed = reply.kind === 'failure' && reply.error.code === 'private-address';
  if (!isUnnamed || !host.hasStoredCanary || host.health.slowestMs !== undefined) return false;
  host.leaving ??= { reason: reply.error.message };
  return true;
}

function jobOf({ slot }: Suspect): QueuedRequest {
  return (slot.task as { request: QueuedRequest }).request;
}

/** A broken kept-alive connection is free only if the request then succeeds. */
function triesOf(suspect: Suspect): number {
  return (jobOf(suspect).tries ?? 0) + (suspect.visit.reply?.resent ? 2 : 1);
}

function errorOf(url: string, reply: Reply): CrawlError {
  if (reply.kind === 'failure' && reply.status === undefined) return reply.error;
  return { code: 'robots-unavailable', message: `${url} could not be read: ${describe(reply)}` };
}
