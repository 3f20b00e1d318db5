// What a page shows, less the parts that differ from one page of a trap to the next and yet say nothing.
import { unescape as percentDecode } from 'node:querystring';
import { lazy } from '../../lazy.js';
import { targetOf } from '../../url/parts.js';

const LOCALES = ['en', 'de', 'fr', 'es', 'it', 'pt', 'nl', 'sv', 'pl', 'ru'];
/** A line of prose is new or not whatever its dates, and is not worth searching. */
const MAX_DATE_LINE = 300;
/** A pager shows this many pages on each side of the current one, at most. */
const PAGER_REACH = 10;
const MIN_SESSION_ID = 8;

const SAYS_EMPTY =
  /\b(?:not (?:be )?found|nothing (?:was )?(?:found|here|to show)|does(?: not|n.t) exist|no (?:more |matching )?(?:results|matches|posts|products|items|entries|articles|records))\b/i;

const datePattern = lazy((): RegExp => {
  const namesOf = (unit: 'month' | 'weekday'): string => {
    const days = Array.from({ length: 12 }, (_, month) => new Date(2001, month, 15));
    const names = LOCALES.flatMap((locale) =>
      (locale === 'en' ? (['long', 'short'] as const) : (['long'] as const)).flatMap((style) =>
        days.map(new Intl.DateTimeFormat(locale, { [unit]: style }).format),
      ),
    );
    return `(?<!\\p{L})(?:${[...new Set(names)].join('|')})(?!\\p{L})`;
  };
  const day = '\\b\\d\\d?(?:st|nd|rd|th)?\\b';
  const forms = [
    '\\b\\d{4}[-/.]\\d\\d?(?:[-/.]\\d\\d?)?(?!\\d)T?',
    '\\b\\d\\d?[-/.]\\d\\d?[-/.]\\d{2,4}\\b',
    '\\d+年(?:\\d+月)?(?:\\d+日)?',
    `(?:${day}\\.? (?:of |de )?)?${namesOf('month')}\\.?(?: ${day})?(?:,? (?:de )?\\d{3,4}\\b)?`,
    namesOf('weekday'),
    '\\b(?:19|20)\\d\\d\\b|\\bweek \\d\\d?\\b',
    '\\d\\d?:\\d\\d(?::\\d\\d(?:\\.\\d+)?)?(?: ?[ap]m\\b)?',
    '\\b(?:generated|rendered|created|served|loaded) in [\\d.,]+',
  ];
  return new RegExp(forms.join('|'), 'giu');
});

/** Dates and times of day are left out. */
export function withoutDates(line: string): string {
  return line.length > MAX_DATE_LINE || !/\d/.test(line) ? line : line.replace(datePattern(), '');
}

/** Whether the text says that there is nothing at this URL, as a soft 404 or an empty list does. */
export function saysEmpty(text: string): boolean {
  return SAYS_EMPTY.test(text);
}

/** Leaves out what only repeats the page's own URL: its path, its parameters' values, and page numbers near its own. */
export function withoutEcho(text: string, url: string): string {
  const target = targetOf(url);
  const { pathname, searchParams } = new URL(url);
  const echoes = [percentDecode(target), target, percentDecode(pathname), ...searchParams.values()];
  const numbers = (target.match(/\d+/g) ?? []).slice(-4).map(Number);
  return echoes
    .filter((echo) => echo.length > 2 && /\D/.test(echo))
    .reduce((rest, echo) => rest.replaceAll(echo, ''), text)
    .replace(/\d+/g, (digits) => (numbers.some((own) => Math.abs(own - Number(digits)) <= PAGER_REACH) ? '' : digits));
}

/**
 * Gives a function that strips a link of the state which `url` hands on to it: the same filters, a session id, or its
 * own address to come back to.
 */
export function stateRemover(url: string): (link: string) => string {
  const own = new URL(url).searchParams;
  const target = percentDecode(targetOf(url));
  const isState = ([name, value]: [string, string]): boolean =>
    own
      .getAll(name)
      .some((mine) => mine === value || (mine.length >= MIN_SESSION_ID && mine.length === value.length)) ||
    (target.length > 1 && percentDecode(value).endsWith(percentDecode(target)));
  return (link) => {
    const at = link.indexOf('?');
    if (at === -1) return link;
    const kept = [...new URLSearchParams(link.slice(at))].filter((parameter) => !isState(parameter));
    return kept.length === 0 ? link.slice(0, at) : `${link.slice(0, at)}?${kept.map((p) => p.join('=')).join('&')}`;
  };
}
