import { messageOf, UsageError } from '../errors.js';

/** `maxBodyBytes` is `--max-body`. */
export function flagOf(name: string): string {
  return `--${name.replace(/(Ms|Bytes)$/, '').replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** Takes checked values from an options object, and refuses a bad one by its flag's name. */
export class OptionReader<Options extends object> {
  readonly #options: Options;
  readonly #unread: Set<string>;

  constructor(options: Options) {
    this.#options = options;
    this.#unread = new Set(Object.keys(options));
  }

  raw<Name extends keyof Options & string>(name: Name): Options[Name] {
    this.#unread.delete(name);
    return this.#options[name];
  }

  refuse(name: keyof Options & string, problem: string): never {
    throw new UsageError(`${flagOf(name)} ${problem}.`);
  }

  flag(name: keyof Options & string, fallback = false): boolean {
    const value = this.raw(name) ?? fallback;
    return typeof value === 'boolean' ? value : this.refuse(name, 'must be true or false');
  }

  text(name: keyof Options & string, mayBeEmpty = false): string | undefined {
    const value = this.raw(name) ?? undefined;
    if (value === undefined || (typeof value === 'string' && (mayBeEmpty || value.trim() !== ''))) return value;
    return this.refuse(name, value === '' ? 'must not be empty' : 'must be text');
  }

  /** Infinity passes only where it is the default, for "no limit". */
  amount(name: keyof Options & string, least: number, fallback: number = Number.POSITIVE_INFINITY): number {
    const value = this.raw(name) ?? fallback;
    if (typeof value === 'number' && value >= least && (Number.isFinite(value) || value === fallback)) return value;
    return this.refuse(name, `must be a number, ${least} or more`);
  }

  count(name: keyof Options & string, least: number, fallback: number = Number.POSITIVE_INFINITY): number {
    const value = this.raw(name) ?? fallback;
    if (typeof value === 'number' && value >= least && (Number.isInteger(value) || value === fallback)) return value;
    return this.refuse(name, `must be a whole number, ${least} or more`);
  }

  choice<T extends string>(name: keyof Options & string, choices: readonly T[], value: unknown): T {
    const chosen = choices.find((choice) => choice === String(value).trim().toLowerCase());
    return chosen ?? this.refuse(name, `takes ${choices.join(', ')}, not "${value}"`);
  }

  list(name: keyof Options & string): unknown[] {
    return [this.raw(name) ?? []].flat();
  }

  texts(name: keyof Options & string): string[] {
    return this.list(name).map((value) =>
      typeof value === 'string' && value.trim() !== '' ? value : this.refuse(name, 'must be text that is not empty'),
    );
  }

  /** Strings of the form NAME, separator, VALUE, which may also be given as an object. */
  pairs(name: keyof Options & string, separator: string): string[] {
    const value = this.raw(name);
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return this.texts(name);
    return Object.entries(value).map((pair) => pair.join(separator));
  }

  patterns(name: keyof Options & string): RegExp[] {
    return this.list(name).map((value) =>
      this.attempt(name, () => {
        // With g or y, a pattern would carry its position from one test to the next.
        if (value instanceof RegExp) return new RegExp(value.source, value.flags.replace(/[gy]/g, ''));
        if (typeof value !== 'string' || value === '') throw new Error('it needs a regular expression');
        return new RegExp(value);
      }),
    );
  }

  attempt<T>(name: keyof Options & string, make: () => T): T {
    try {
      return make();
    } catch (error) {
      throw new UsageError(`${flagOf(name)}: ${messageOf(error)}`);
    }
  }

  /** A misspelt option would otherwise be ignored, and the crawl go further than was meant. */
  refuseUnknown(): void {
    for (const name of this.#unread) {
      if (this.#options[name as keyof Options] !== undefined) throw new UsageError(`There is no option "${name}".`);
    }
  }
}
