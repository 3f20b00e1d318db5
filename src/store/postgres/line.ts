import type { Query, Session } from './session.js';

/** A session that is opened when it is first wanted, and again whenever it has ended. */
export class Line {
  readonly #create: () => Session;
  #current: { session: Session; opened: Promise<void> } | undefined;

  constructor(create: () => Session) {
    this.#create = create;
  }

  async session(): Promise<Session> {
    if (this.#current === undefined || this.#current.session.isOver) {
      const session = this.#create();
      this.#current = { session, opened: session.open() };
    }
    const { session, opened } = this.#current;
    await opened;
    return session;
  }

  readonly query: Query = async (statement) => (await this.session()).query(statement);

  async end(): Promise<void> {
    await this.#current?.session.end();
  }
}
