const ORIGIN = performance.timeOrigin;
/** Node runs a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The time and the timers of a scheduler, which a test replaces with virtual ones. */
export interface Clock {
  /** In milliseconds. It never goes back, and may fall behind the system's clock, as while a laptop sleeps. */
  now(): number;
  /** Runs `action` once `time` has come. Gives a function that cancels it. */
  at(time: number, action: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => ORIGIN + performance.now(),
  at(time, action): () => void {
    const arm = (): NodeJS.Timeout => {
      const ms = Math.max(1, Math.ceil(time - systemClock.now()));
      return ms > LONGEST_TIMER_MS ? setTimeout(() => (timer = arm()), LONGEST_TIMER_MS) : setTimeout(action, ms);
    };
    let timer = arm();
    return (): void => clearTimeout(timer);
  },
};
