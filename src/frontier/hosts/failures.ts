import { describe, type FailureKind, failureKind, isTimeout, isUnanswered } from '../../http/failure-kind.js';
import type { Reply } from '../../http/types.js';
import type { Settings } from '../../options/settings.js';
import { isRepeatable, type QueuedRequest } from '../../rows/queue.js';
import { originOf, pathKindOf } from '../../url/parts.js';
import type { Outcome } from '../commit/outcomes.js';
import type { Connectivity } from '../connectivity.js';
import type { Completion, RobotsRules, Slot } from '../slot.js';
import { BackOff } from './back-off.js';
import { type Host, hasPageLimit } from './host.js';
import { FAILURES_TO_DEFER } from './paths.js';
import { backOffMs, type Facts, retryPolicy } from './retry-policy.js';

/** So many 403s on paths that used to work, with no success on those paths between, are a wall. */
const WALL_RUN = 20;
/** A 403 is taken for its URL's own once the host has served so many other URLs, and no such run has come of it. */
const WALL_HORIZON = 100;

/** A queued request's failed attempt. */
export interface Failure {
  slot: Slot;
  request: QueuedRequest;
  path: string;
  reply: Reply;
  kind: FailureKind;
  /** What to commit if the failure is final. */
  outcome: Outcome;
  at: number;
  /** The host has answered a later request, so it was not down. */
  isHostUp?: boolean;
  /** For a 403 that may be the start of a wall: the count of served URLs at which to stop waiting for the rest. */
  wallHorizon?: number | undefined;
}

/**
 * Carries out the retry policy, and finds out whose fault a failure is. A URL's own costs it a try. Its path's sends
 * that path to the back of the queue. Its host's costs it nothing, and pauses the host.
 */
export class FailureHandler {
  readonly #settings: Settings;
  readonly #backOff: BackOff;
  readonly #commit: (slot: Slot, outcome: Outcome) => void;

  constructor(settings: Settings, connectivity: Connectivity, commit: (slot: Slot, outcome: Outcome) => void) {
    this.#settings = settings;
    this.#backOff = new BackOff(settings, connectivity);
    this.#commit = commit;
  }

  /** A queued URL got a reply with no trouble in it. */
  served(slot: Slot, reply: Reply, now: number): void {
    if (reply.status === undefined) return;
    const { host, task } = slot;
    const isPage = reply.kind === 'answer' && (reply.status < 300 || reply.status === 304);
    const path = pathKindOf(task.url);
    if (host.isDown) host.origins.forgetDoubtfulRules();
    host.servedUrl(slot, now);
    host.paths.served(path, isPage, now);
    if (isPage && slot.isPlainGet) {
      host.healthCheckUrl = task.url;
      if (task.kind === 'page') host.firstPageUrl ??= task.url;
    }
    if (host.pending.length > 0) this.#laterSuccess(slot, path, now);
  }

  /** A queued request's visit is over, whether or not it failed. */
  finished(slot: Slot, request: QueuedRequest, { reply, outcome, retry }: Completion, now: number): void {
    const { host } = slot;
    const kind = reply && this.#kindOf(host, reply);
    if (outcome === undefined || (reply !== undefined && leavesAsUnnamed(host, reply))) {
      this.#commit(slot, { kind: 'retry', request, changes: {} });
    } else if (reply !== undefined && kind !== undefined) {
      this.#failed({ slot, request, path: pathKindOf(request.url), reply, kind, outcome, at: now }, now);
    } else if (retry === undefined) this.#commit(slot, outcome);
    else {
      const tries = (request.tries ?? 0) + 1;
      if (tries < this.#settings.tries) this.#tryAgain(slot, request, tries, retry, now);
      else this.#record({ slot, outcome }, tries);
    }
  }

  healthChecked(slot: Slot, reply: Reply, now: number): void {
    const { host } = slot;
    const kind = failureKind(reply);
    if (kind !== undefined) {
      host.on(kind === 'rate-limited' ? 'check-refused' : 'check-failed');
      host.paths.forgetFailures();
      this.#pauseHost(slot, reply, now);
      return;
    }
    if (host.isDown) host.origins.forgetDoubtfulRules();
    // After a refusal, the next page gets as long a rest as the health check had, or the two could not be compared.
    else if (host.pace.backOffs > 0) host.pace.repeatPause(now);
    host.workedAt = Math.max(host.workedAt, slot.startedAt);
    host.answered(slot, now);
    host.on('check-passed');
    this.#laterSuccess(slot, undefined, now);
    if (host.pending.some(({ isHostUp }) => !isHostUp)) host.on('doubt');
  }

  robotsFetched(slot: Slot, rules: RobotsRules | undefined, reply: Reply, now: number): void {
    const { host } = slot;
    const { url } = slot.task;
    const kind = failureKind(reply);
    const isChallenged = kind === 'challenge' && !this.#settings.testOutside;
    if (rules !== undefined && !isChallenged) {
      host.origins.setRules(url, rules, kind !== undefined, now);
      host.answered(slot, now);
      if (kind === undefined) host.healthCheckUrl ??= url;
    } else if (host.origins.keepOldRules(url, now) || leavesAsUnnamed(host, reply)) return;
    else if (isChallenged || (kind !== undefined && originOf(host.healthCheckUrl ?? '') === originOf(url))) {
      this.#pauseHost(slot, reply, now);
    } else this.#backOff.countForOrigin(slot, reply, now);
  }

  /** Sees to pending failures for which no further request of the host would bring evidence. */
  seekEvidence(host: Host, now: number): void {
    const { pending, queue } = host;
    if (pending.length === 0) return;
    const next = queue.peek(now);
    if (next !== undefined && host.deferredPathOf(next) === undefined) return;
    if (pending.some(({ isHostUp }) => !isHostUp)) host.on('doubt');
    else if (queue.out === pending.length && (next !== undefined || queue.unread === 0))
      this.stopAwaitingWall(host, now);
  }

  /** No more requests will go out that could make a wall of the 403s so far. */
  stopAwaitingWall(host: Host, now: number): void {
    for (const failure of host.pending) if (failure.isHostUp) failure.wallHorizon = undefined;
    this.#countSettled(host, now);
  }

  /** Sends a host's pending failures back to its queue, at no cost to them. */
  requeuePending(host: Host): void {
    for (const { slot, request } of host.pending.splice(0)) this.#commit(slot, { kind: 'retry', request, changes: {} });
  }

  /** Behind a wall, a 403 is a challenge. A link check reports a challenge, as it does a 403, and does not wait. */
  #kindOf(host: Host, reply: Reply): FailureKind | undefined {
    const kind = failureKind(reply);
    if (kind !== 'challenge' && reply.status !== 403) return kind;
    if (host.paths.hasWall) return 'challenge';
    return this.#settings.testOutside ? 'permanent' : kind;
  }

  #failed(failure: Failure, now: number): void {
    const { slot, request, reply } = failure;
    const { host } = slot;
    const action = retryPolicy(this.#factsOf(failure, now));
    const isSilence = isTimeout(reply) && isUnanswered(reply) && action.url === 'wait';
    this.#noteFailure(failure, isSilence, now);

    if (action.url === 'record') this.#record(failure, (request.refusals ?? 0) + triesOf(failure));
    else if (action.url === 'count') this.#count(failure, now);
    else if (action.url === 'wait') this.#wait(failure, now);
    else this.#commit(slot, { kind: 'retry', request, changes: isRefused(failure) ? refusedOnceMore(request) : {} });

    if (action.host === 'health-check') host.on('doubt');
    else if (action.host === 'count-for-origin') this.#backOff.countForOrigin(slot, reply, now);
    else if (action.host === 'back-off' && this.#pauseHost(slot, reply, now) && slot.pausedPath === undefined) {
      if (host.isDown || request.refusals !== undefined || slot.pace.backOffs > 1) host.on('doubt');
    }
    this.#deferIfAlone(failure);
    if (isSilence) this.#backOff.checkPatience(slot, reply, now);
  }

  #factsOf(failure: Failure, now: number): Facts {
    const { slot, request, reply, kind } = failure;
    const { host } = slot;
    const { refusals = 0, tries = 0 } = request;
    const hasHealthCheck = host.healthCheckUrl !== undefined;
    const isAlone = !hasHealthCheck || (host.state === 'checked' && refusals > 0);
    const wasNotActedOn =
      reply.kind === 'failure' ? reply.unsent : reply.status === 429 || failureKind(reply) === 'challenge';
    return {
      kind,
      mayHaveActed: !isRepeatable(request) && !wasNotActedOn,
      isUnanswered: isUnanswered(reply),
      isRefusedAlone: isAlone && slot.path === undefined && refusals + tries + 1 >= this.#settings.tries,
      isHostDown: host.isDown,
      hasHealthCheck,
      mayBeOurNetwork: this.#backOff.mayBeOurNetwork(slot, now),
    };
  }

  /** Counts toward the host's patience and the path's deferral. One URL that fails again and again says little. */
  #noteFailure(failure: Failure, isSilence: boolean, now: number): void {
    const { slot, request, reply, kind, path } = failure;
    const { host, pace, epoch } = slot;
    const isFirst = (isRefused(failure) ? request.refusals : request.tries) === undefined;
    if (isSilence) host.isStalled = true;
    if (!isFirst && kind !== 'challenge' && slot.path === undefined) return;
    if (isSilence || isRefused(failure)) host.unservedUrl(now);
    if (isRefused(failure) ? epoch === pace.epoch : isTimeout(reply)) host.paths.failed(path, now);
  }

  #deferIfAlone({ slot: { host }, request, path }: Failure): void {
    if (!host.paths.failsAlone(path, host.workedAt) || host.paths.deferredPathOf(request.url) !== undefined) return;
    host.paths.defer(path, request.deferred);
    host.pace.recover();
    host.pace.narrowGap(FAILURES_TO_DEFER);
    this.#settings.log.info?.(`URLs like ${host.name}${path} keep failing, and go to the back of the queue`);
  }

  /** Tells whether that began a new epoch. */
  #pauseHost(slot: Slot, reply: Reply, now: number): boolean {
    this.requeuePending(slot.host);
    return this.#backOff.pause(slot, reply, now);
  }

  #wait(failure: Failure, now: number): void {
    const { host } = failure.slot;
    const isAlone = host.pending.every(({ isHostUp }) => isHostUp);
    const moreWillGo = !hasPageLimit(this.#settings) && host.queue.peek(now) !== undefined;
    // A try that is not the last is not worth a health check.
    if (isAlone && !moreWillGo && !this.#isLastTry(failure)) {
      this.#count(failure, now);
      return;
    }
    host.pending.push(failure);
    if (!isAlone || !moreWillGo) host.on('doubt');
    if (this.#mayBeWall(failure)) this.#awaitWall(failure, now);
  }

  #mayBeWall({ slot, request, reply, path }: Failure): boolean {
    const { testOutside, retryFailed } = this.#settings;
    // URLs that are asked for again because they failed come in a row, and are expected to fail.
    if (!slot.host.paths.hasWorked(path) || (retryFailed && request.previous !== undefined)) return false;
    // To a link check, a run of plain 403s is a run of broken links: S3 answers so for a missing file.
    return testOutside ? failureKind(reply) === 'challenge' : reply.status === 403;
  }

  /** A wall in front of a cache lets the health check through, so only the length of the run gives it away. */
  #awaitWall(failure: Failure, now: number): void {
    const { slot, reply } = failure;
    const { host } = slot;
    failure.wallHorizon = host.served + WALL_HORIZON;
    const run = host.pending.filter(({ wallHorizon }) => wallHorizon !== undefined);
    if (run.length < WALL_RUN) return;
    for (const { path, request } of run) host.paths.defer(path, request.deferred).isWalled = true;
    this.#pauseHost(slot, reply, now);
  }

  /** The host answered `success`, so it was up when the requests failed that ended before that one went out. */
  #laterSuccess(success: Slot, path: string | undefined, now: number): void {
    const { host } = success;
    for (const failure of host.pending) {
      if (failure.at > success.startedAt) continue;
      failure.isHostUp = true;
      if (failure.path === path || host.served >= (failure.wallHorizon ?? 0)) failure.wallHorizon = undefined;
    }
    this.#countSettled(host, now);
  }

  #countSettled(host: Host, now: number): void {
    for (const failure of host.pending.splice(0)) {
      if (failure.isHostUp && failure.wallHorizon === undefined) this.#count(failure, now);
      else host.pending.push(failure);
    }
  }

  #count(failure: Failure, now: number): void {
    const { slot, request, reply } = failure;
    const tries = triesOf(failure);
    this.#deferIfAlone(failure);
    if (this.#isLastTry(failure)) this.#record(failure, tries);
    else this.#tryAgain(slot, request, tries, describe(reply), now);
  }

  #tryAgain(slot: Slot, request: QueuedRequest, tries: number, reason: string, now: number): void {
    this.#settings.log.info?.(`Will try ${request.url} again: ${reason}`);
    this.#commit(slot, { kind: 'retry', request, changes: { tries, notBefore: Math.ceil(now + backOffMs(tries)) } });
  }

  #record({ slot, outcome }: Pick<Failure, 'slot' | 'outcome'>, tries: number): void {
    if (outcome.kind === 'visited') outcome.result.record.tries = tries;
    this.#commit(slot, outcome);
  }

  #isLastTry(failure: Failure): boolean {
    return failure.kind === 'permanent' || triesOf(failure) >= this.#settings.tries;
  }
}

function isRefused({ kind }: Failure): boolean {
  return kind === 'rate-limited' || kind === 'challenge';
}

function refusedOnceMore({ refusals = 0 }: QueuedRequest): Partial<QueuedRequest> {
  return { refusals: refusals + 1 };
}

/** A broken kept-alive connection is free only if the request then succeeds. */
function triesOf({ request, reply }: Failure): number {
  return (request.tries ?? 0) + (reply.resent ? 2 : 1);
}

/** A private host that an earlier run named, and this one does not, keeps its URLs for a run that does. */
function leavesAsUnnamed(host: Host, reply: Reply): boolean {
  const isUnnamed = reply.kind === 'failure' && reply.error.code === 'private-address';
  if (!isUnnamed || host.firstPageUrl === undefined || host.slowestMs !== undefined) return false;
  host.leave({ reason: reply.error.message });
  return true;
}
