import { parseNumber } from '../../values/number.js';
import type { Element } from '../dom/nodes.js';
import { contains, labelOf, type PageText } from './page-text.js';
import * as words from './words.js';

export interface ShownPrice {
  amount: number;
  /** The amount with its currency, as written. */
  text: string;
  /** Whether it is struck out, or else marked as a former price. */
  isFormer: boolean;
  /** Whether it is in a link to another page, as the prices of a listing are. */
  isLinked: boolean;
  /** How much it looks like the price that one pays. Below 0 it is something else. */
  score: number;
}

const CURRENCY = String.raw`(?:[A-Z]{1,3} ?)?\$|\p{Sc}|(?<!\p{L})(?:USD|EUR|GBP|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|BGN|RUB|UAH|BYN|KZT|TRY|ILS|AED|SAR|INR|PKR|JPY|CNY|ZAR|MXN|BRL|Rs\.?|Rp|RM|kr\.?|Fr\.|zł|Kč|Ft|lei|TL|руб\.?|р\.|грн|лв\.?|тг)(?!\p{L})|[円元원]|ر\.س|د\.إ`;
const AMOUNT = String.raw`(?<![\d.,])(?:\d{1,3}(?:[ .,'’]\d{3}){1,3}|\d{1,2}(?:,\d\d){1,2},\d{3}|\d{1,9})(?:[.,]\d\d?)?(?!\d)`;
const MONEY = new RegExp(String.raw`(?:${CURRENCY})\s?(${AMOUNT})|(${AMOUNT})(?:[.,][-–])?\s?(?:${CURRENCY})(?!\d)|^(${AMOUNT})(?:[.,][-–])?$`, 'gmu');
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
  for (const match of text.matchAll(MONEY)) {
    const digits = match[1] ?? match[2] ?? match[3] ?? '';
    const at = from + match.index + match[0].indexOf(digits);
    const around = ancestorsApartFrom(heading, page.elementAt(at));
    const near = around.slice(0, LEVELS);
    const label = near.map((element) => `${labelOf(element)} ${element.attribute('itemprop') ?? ''}`).join(' ');
    const isBare = match[3] !== undefined;
    const amount = parseNumber(digits, lang);
    if (!amount || (isBare && !/price/i.test(near.slice(0, 2).map(labelOf).join()))) continue;

    const end = match.index + match[0].length;
    const before = text.slice(Math.max(0, match.index - 30), match.index);
    const [after = ''] = text.slice(end, end + 30).split('\n');
    const isProse = (before.split('\n').at(-1) ?? '').length + after.length >= 30;
    const isOther = words.NOT_PAID_BEFORE.test(before) || words.NOT_PAID_AFTER.test(after) || /[-−+]$/.test(before);
    const isFormer = near.some(isStruck);
    const isLinked = around.some((element) => element.name === 'a' && /^(?!#|javascript:)./.test(element.attribute('href') ?? ''));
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
    prices.push({ amount, text: match[0], isFormer, isLinked, score: score - remoteness });
  }
  return prices.sort((a, b) => b.score - a.score);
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
