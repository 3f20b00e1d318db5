import { NAMES } from './options.js';
import { type CommandName, GROUPS, isFor, type OptionRow, ROWS } from './table.js';
import { TYPES } from './types.js';

/** An option as a command line has it. */
export interface Flag {
  /** The option's name. */
  name: string;
  heading: string;
  /** Such as `-d, --depth <n>`. Undefined for an option that only the library and `--config` can give. */
  flag: string | undefined;
  help: string;
  /** From the flag's text, and its value so far if it is repeated, to the option's value. It may throw. */
  parse(text: string, earlier: unknown): unknown;
}

/** The options of a command, in the order of `--help`. */
export function flagsOf(command: CommandName): Flag[] {
  return NAMES.filter((name) => isFor(command, ROWS[name])).map((name) => {
    const row = ROWS[name];
    const { parse = String, isList } = TYPES[row.type];
    return {
      name,
      heading: GROUPS[row.group].heading,
      flag: row.flag,
      help: helpOf(row),
      parse: (text, earlier = []) => (isList ? [earlier, parse(text)].flat() : parse(text)),
    };
  });
}

function helpOf({ help, choices, default: fallback }: OptionRow): string {
  const shownDefault = fallback === undefined || typeof fallback === 'boolean' ? '' : ` (default: ${fallback})`;
  return `${help}${choices === undefined ? '' : `: ${choices.join(', ')}`}${shownDefault}`;
}
