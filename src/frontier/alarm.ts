import { EMPTY, Observable, type Subscriber } from 'rxjs';

/** Turns the crawl's loop when something other than a finished visit calls for it. */
export class Alarm {
  #listener: Subscriber<void> | undefined;
  #isDue = false;
  #pending: NodeJS.Immediate | undefined;

  /** Emits once, at the next ring. Empty while another subscriber is waiting, so that turns never multiply. */
  next(): Observable<void> {
    if (this.#listener !== undefined) return EMPTY;
    return new Observable((subscriber) => {
      this.#listener = subscriber;
    });
  }

  /** Deferred, so that many causes make one turn, and none where a visit turns the loop first. */
  ring(): void {
    this.#isDue = true;
    this.#pending ??= setImmediate(this.#sound);
  }

  /** The loop has turned. */
  silence(): void {
    this.#isDue = false;
  }

  readonly #sound = (): void => {
    const listener = this.#listener;
    this.#pending = undefined;
    if (!this.#isDue) return;
    this.#isDue = false;
    this.#listener = undefined;
    listener?.next();
    listener?.complete();
  };
}
