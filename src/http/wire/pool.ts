import type { Socket } from 'node:net';
import { Connection } from './connection.js';
import type { Head } from './head.js';

/** Sockets kept beyond one for each request under way: few enough for a limit of 1,024 open files. */
export const SPARE_SOCKETS = 128;
const DRAIN_BYTES = 64 * 1024;
const DRAIN_MS = 500;

function ignore(): void {}

/** The open connections. An origin with no idle connection takes no memory here. */
export class Pool {
  readonly #capacity: number;
  readonly #open = new Set<Connection>();
  /** Idle or draining, the longest unused first. */
  readonly #spare = new Set<Connection>();
  readonly #idle = new Map<string, Connection[]>();

  constructor(concurrency: number) {
    this.#capacity = concurrency + SPARE_SOCKETS;
  }

  /** The connection to `origin` that was used last, which is the likeliest to be still open. */
  take(origin: string): Connection | undefined {
    const idle = this.#idle.get(origin);
    for (let connection = idle?.pop(); connection !== undefined; connection = idle?.pop()) {
      this.#spare.delete(connection);
      if (connection.reusable) return connection;
    }
    return undefined;
  }

  /** Closes the spare connections that do not fit beside `underWay` requests, each of which needs a socket. */
  makeRoom(underWay: number): void {
    for (const spare of this.#spare) {
      if (this.#spare.size + underWay <= this.#capacity) break;
      spare.close();
      this.#forget(spare);
    }
  }

  adopt(origin: string, socket: Socket): Connection {
    const connection = new Connection(origin, socket);
    this.#open.add(connection);
    socket.once('close', () => this.#forget(connection));
    return connection;
  }

  /** Takes back a connection whose response has ended. */
  give(connection: Connection): void {
    if (!connection.reusable) return void connection.close();
    this.#spare.add(connection);
    const idle = this.#idle.get(connection.origin);
    if (idle === undefined) this.#idle.set(connection.origin, [connection]);
    else idle.push(connection);
  }

  /** Takes back a connection in mid-response. It is kept if the rest is small and comes soon. */
  drain(connection: Connection, { framing }: Head): void {
    if (!connection.reusable || (typeof framing === 'number' && framing > DRAIN_BYTES)) return void connection.close();
    const deadline = setTimeout(() => connection.close(), DRAIN_MS).unref();
    let allowance = DRAIN_BYTES;
    this.#spare.add(connection);
    connection.handOver({
      onBytes: ignore,
      onHead: ignore,
      onBreak: ignore,
      onData: (chunk): void => {
        allowance -= chunk.length;
        if (allowance < 0) connection.close();
      },
      onEnd: (): void => {
        clearTimeout(deadline);
        this.give(connection);
      },
    });
  }

  close(): void {
    for (const connection of this.#open) connection.close();
  }

  #forget(connection: Connection): void {
    this.#open.delete(connection);
    this.#spare.delete(connection);
    const others = this.#idle.get(connection.origin)?.filter((idle) => idle !== connection);
    if (others?.length) this.#idle.set(connection.origin, others);
    else this.#idle.delete(connection.origin);
  }
}
