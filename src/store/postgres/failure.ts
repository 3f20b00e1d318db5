import { messageOf, RxcrawlError } from '../../errors.js';
import { METHOD_REFUSED } from './authentication.js';

export const LOCK_TIMEOUT = '55P03';

/** A lost connection, a server that is stopping, starting or full, a timeout, or a deadlock. */
const TRANSIENT_STATES = /^(08...|57P0[1235]|53300|25P03|55P03|40P01)$/;
const NETWORK_CODES = /^E(CONN[A-Z]+|PIPE|TIMEDOUT|(HOST|NET)(UNREACH|DOWN)|NOTFOUND|AI_AGAIN|NOENT)$/;
/** The driver gives these no code. */
const DRIVER_MESSAGES = /connection terminated|not queryable|timeout|socket disconnected/i;

/** What went wrong between this process and the database. */
export class DatabaseFailure extends RxcrawlError {
  /** PostgreSQL's SQLSTATE, or the system's code. */
  readonly code: string | undefined;
  /** Whether the same request may succeed later. */
  readonly isTransient: boolean;

  constructor(database: string, cause: unknown) {
    // A host with several addresses fails with an error for each, and no message of its own.
    const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    super(`PostgreSQL at ${database}: ${reason}`, { cause });
    const { code } = cause as NodeJS.ErrnoException;
    this.code = code;
    this.isTransient =
      typeof code === 'string' ? TRANSIENT_STATES.test(code) || NETWORK_CODES.test(code) : DRIVER_MESSAGES.test(reason);
  }

  get isLoginFailure(): boolean {
    return this.code === METHOD_REFUSED || /^28...$/.test(this.code ?? '');
  }
}

export function isTransient(error: unknown): error is DatabaseFailure {
  return error instanceof DatabaseFailure && error.isTransient;
}
