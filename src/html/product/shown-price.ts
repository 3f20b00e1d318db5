import { NUMERAL, numberAt, textAround } from '../../values/number.js';
import { type Price, parsePrice } from '../../values/price.js';
import type { Element } from '../dom/nodes.js';
import { contains, labelOf, type PageText } from './page-text.js';
import * as words from './words.js';

export interface ShownPrice extends Price {
  /** Whether it is struck out, or else marked as a former price. */
  isFormer: boolean;
  /** Whether it is in a link to another page, as the prices of a listing are. */
  isLinked: boolean;
  /** How much it looks like the price that one pays. Below 0 it is something else. */
  score: number;
}

const SIGN_BEFORE = /(?:[A-Z]{0,3}\p{Sc}|\b[A-Z]{3}(?<!RRP|UVP|SRP|PVP|WAS))\s?$/u;
const SIGN_AFTER = /^(?:\s?\p{Sc}(?!\d))?(?: (?!OFF)[A-Z]{3}\b)?/u;
/** How much text before and after the heading may hold the price. */
const REACH = { before: 1000, after: 8000 };
/** How many levels of elements, from the amount up, say what the amount is. */
const LEVELS = 4;

/** The amounts of money near the heading, the likeliest price first. */
export function shownPrices(page: PageText, heading: Element, lang: string | undefined): ShownPrice[] {
  const from = Math.max(0, page.headingAt - REACH.before);
  const text = page.text.slice(from, page.headingAt + REACH.after);
  const prices: ShownPrice[] = [];
  let rank = 0;
  for (const match of text.matchAll(NUMERAL)) {
    const amount = numberAt(match, lang);
    if (!amount || amount < 0) continue;
    const end = match.index + match[0].length;
    const before = text.slice(Math.max(0, match.index - 35), match.index).replace(SIGN_BEFORE, '');
    const [after = ''] = text
      .slice(end, end + 35)
      .replace(SIGN_AFTER, '')
      .split('\n');
    const money = priceAt(match, lang);
    const isBare = money?.amount !== amount;
    if (isBare && (after !== '' || !/(^|\n)$/.test(before))) continue;
    const at = from + match.index;
    const around = ancestorsApartFrom(heading, page.elementAt(at));
    const near = around.slice(0, LEVELS);
    if (isBare && !/price/i.test(near.slice(0, 2).map(labelOf).join())) continue;

    const label = near.map((element) => `${labelOf(element)} ${element.attribute('itemprop') ?? ''}`).join(' ');
    const isProse = (before.split('\n').at(-1) ?? '').length + after.length >= 30;
    const isOther = words.NOT_PAID_BEFORE.test(before) || words.NOT_PAID_AFTER.test(after) || /[-−+]$/.test(before);
    const isFormer = near.some(isStruck);
    const isLinked = around.some(
      (element) => element.name === 'a' && /^(?!#|javascript:)./.test(element.attribute('href') ?? ''),
    );
    const distance = at - page.headingAt;
    const signals: [boolean, number][] = [
      [words.PRICE.test(label), 3],
      [words.CURRENT_PRICE.test(label), 0.7],
      [words.USUAL_PRICE.test(label), -0.7],
      [words.OTHER_AMOUNT.test(label), -3],
      [isBare, -2],
      [isProse, -2],
      [isOther, -5],
      [isFormer, -8],
      [isLinked, -5],
      [distance < 0, -2],
    ];
    const score = signals.reduce((sum, [holds, weight]) => sum + (holds ? weight : 0), 4);
    const remoteness = Math.log2(1 + Math.abs(distance) / 400) + 0.15 * rank;
    if (distance >= 0) rank++;
    prices.push({ amount, currency: isBare ? null : money.currency, isFormer, isLinked, score: score - remoteness });
  }
  return prices.sort((a, b) => b.score - a.score);
}

/** The price that a numeral is part of. In `5 € 7 left` the sign belongs to the number before it. */
function priceAt(match: RegExpExecArray, lang: string | undefined): Price | null {
  const [before, after] = textAround(match);
  const lead = /\d ?[^\s\d$£]{1,4}\s$/.test(before) ? '' : /\D*$/.exec(before)?.[0];
  return parsePrice(`${lead}${match[0]}${/^\D*\d{0,2}/.exec(after)?.[0]}`, lang);
}

/** The element and its ancestors, up to those that hold the heading too and so say nothing of one amount. */
function ancestorsApartFrom(heading: Element, element: Element): Element[] {
  const ancestors = [element];
  for (let up = element.parent; up && !contains(up, heading); up = up.parent) ancestors.push(up);
  return ancestors;
}

function isStruck(element: Element, level: number): boolean {
  if (/^(del|s|strike)$/.test(element.name) || element.attribute('style')?.includes('line-through')) return true;
  // A wrapper of both prices often has a class such as "has-compare-price".
  return level < 2 && words.FORMER_PRICE.test(labelOf(element).replace(/(?<!\S)\S*?(?:has|with|no)[-_]\S*/g, ''));
}
