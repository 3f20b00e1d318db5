const ORIGIN = performance.timeOrigin;
/** Node runs a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Milliseconds since the epoch, unmoved by changes to the system's clock. */
export function clock(): number {
  return ORIGIN + performance.now();
}

export function at(time: number, action: () => void): NodeJS.Timeout {
  return setTimeout(action, Math.min(LONGEST_TIMER_MS, Math.max(1, Math.ceil(time - clock()))));
}
