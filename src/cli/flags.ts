import { type Command, Option } from 'commander';
import { DEFAULTS, FIELDS, formatBytes, formatDuration, SCOPES } from '../index.js';
import { LOG_LEVELS } from './logger.js';
import { commaList, duration, repeated, size, wholeNumber } from './values.js';

type Parse = (text: string, earlier: never) => unknown;
type Flag = [flags: string, help: string, parse?: Parse];

/** Flags under a heading of `--help`. */
export interface Group {
  heading: string;
  flags: Flag[];
}

const orElse = (value: string | number): string => `(default: ${String(value).replace(' ', '')})`;

export const CRAWL_NAME: Flag = [
  '--crawl <name>',
  `the crawl's name in a PostgreSQL database ${orElse(DEFAULTS.crawl)}`,
];

export const INPUT: Group = {
  heading: 'Input',
  flags: [['-i, --input <file>', 'roots, one to a line, # for comments; - is standard input', repeated]],
};

export const KEEPING: Group = {
  heading: 'Keeping and resuming',
  flags: [
    ['-o, --output <file>', 'write JSONL to a file; a resumed crawl continues it'],
    ['--db <dir|url>', 'keep pages and state in a folder or at postgres://…; the same command resumes'],
    CRAWL_NAME,
    ['--save-type <type>', 'also save bodies of this type, such as application/pdf or image/*', commaList],
    ['--retry-failed', 'on a saved crawl, fetch the failed URLs again'],
    ['--refresh', 'on a saved crawl, ask for everything again and say what changed'],
    ['--refresh-depth <n>', 'refresh only pages within n links, and then whatever is new', wholeNumber],
  ],
};

export const EXTENT: Group = {
  heading: 'How far to go',
  flags: [
    ['-d, --depth <n>', 'links from a root, which is 0', wholeNumber],
    ['--max-pages <n>', 'URLs visited by the whole crawl', wholeNumber],
    ['--max-pages-per-host <n>', 'URLs visited on any one host', wholeNumber],
    ['--max-time <time>', 'time for this run, such as 90s or 2h', duration],
    ['--scope <kind>', `${SCOPES.join(', ')} ${orElse(DEFAULTS.scope)}`],
    ['--include <regex>', 'visit only URLs that match', repeated],
    ['--exclude <regex>', 'visit no URL that matches', repeated],
    ['--sitemap', "also take the roots' sitemaps"],
  ],
};

export const FOLLOWING: Group = {
  heading: EXTENT.heading,
  flags: [['--follow <css>', 'follow only the links that match, such as a "next" button']],
};

export const CONTENT: Group = {
  heading: 'What to take from pages',
  flags: [
    ['--keyword <text>', 'keep only pages that have this text', repeated],
    ['--keyword-regex <regex>', 'keep only pages that match', repeated],
    ['--keyword-in <where>', `text or html ${orElse(DEFAULTS.keywordIn)}`],
    ['--content <css>', 'the part of a page that text, Markdown and keywords use'],
    ['--fields <a,b>', `add to each record: ${FIELDS.join(', ')}`, commaList],
    ['--select <name=css[@attr]>', 'put the first match into data; name[]= takes all', repeated],
    ['--use <file>', 'a module whose default export is a stage', repeated],
  ],
};

export const RENDERING: Group = {
  heading: 'JavaScript',
  flags: [
    ['--render', "run pages' scripts in Chromium"],
    ['--wait-for <css>', 'with --render, wait for this element'],
    ['--browser <path>', 'with --render, the browser to use (default: the first on PATH)'],
  ],
};

export const PACE: Group = {
  heading: 'Pace and limits',
  flags: [
    ['-c, --concurrency <n>', `requests at once ${orElse(DEFAULTS.concurrency)}`, wholeNumber],
    ['--per-host <n>', `requests at once to one host ${orElse(DEFAULTS.perHost)}`, wholeNumber],
    ['--delay <time>', 'between requests to one host; Crawl-delay raises it', duration],
    ['--timeout <time>', `silence while connecting or reading ${orElse(formatDuration(DEFAULTS.timeoutMs))}`, duration],
    ['--tries <n>', `attempts after network errors, 408, 429 and 5xx ${orElse(DEFAULTS.tries)}`, wholeNumber],
    ['--max-redirects <n>', `hops in a chain ${orElse(DEFAULTS.maxRedirects)}`, wholeNumber],
    [
      '--host-patience <time>',
      `how long a host may refuse or stay silent before its URLs are left queued ${orElse(formatDuration(DEFAULTS.hostPatienceMs))}`,
      duration,
    ],
    ['--max-body <size>', `after decompression ${orElse(formatBytes(DEFAULTS.maxBodyBytes))}`, size],
    ['--no-robots', 'ignore robots.txt and nofollow'],
  ],
};

export const ACCESS: Group = {
  heading: 'Access',
  flags: [
    ['-H, --header <name: value>', "sent only to the roots' origins", repeated],
    ['-A, --user-agent <text>', orElse(DEFAULTS.userAgent)],
    ['--user <name:password>', "sent only to the roots' origins"],
    ['--cookies <file>', 'a cookie file as curl or a browser exports it'],
    ['--login <url>', "submit this page's password form first"],
    ['--login-field <name=value>', 'a field of that form; name=env:VARIABLE reads the environment', repeated],
    ['--proxy <url>', '(default: http_proxy, https_proxy, no_proxy)'],
    ['--resolve <host:port:addr>', 'use this address for a host', repeated],
    ['-k, --insecure', 'do not check certificates'],
    ['--allow-private', 'contact private addresses that no root or --resolve names'],
  ],
};

export const LOGGING: Group = {
  heading: 'Messages',
  flags: [
    ['-v, --verbose', 'log retries and HTTP errors; -vv logs every URL'],
    ['-q, --quiet', 'no progress, log or summary on standard error'],
    ['--log-file <file>', 'append the log to a file'],
    ['--log-level <level>', `${LOG_LEVELS.join(', ')} (default: warn)`],
  ],
};

export function addFlags(command: Command, ...groups: Group[]): Command {
  for (const { heading, flags } of groups) {
    for (const [names, help, parse] of flags) {
      const option = new Option(names, help).helpGroup(`${heading}:`);
      if (parse !== undefined) option.argParser(parse as (text: string, earlier: unknown) => unknown);
      if (option.name() === 'verbose') option.argParser((_, earlier: number | undefined) => (earlier ?? 0) + 1);
      command.addOption(option);
    }
  }
  return command;
}
