// Parsers for flags' values. The library checks their ranges.
import { InvalidArgumentError } from 'commander';

const MS: Record<string, number> = { ms: 1, '': 1000, s: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000 };
const BYTES: Record<string, number> = { '': 1, k: 2 ** 10, m: 2 ** 20, g: 2 ** 30 };

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text.trim())) throw new InvalidArgumentError('It takes a whole number.');
  return Number(text);
}

/** A bare number is seconds, as in curl and wget. */
export function duration(text: string): number {
  const [, amount, unit = ''] = /^(\d*\.?\d+)\s*(ms|s|m|min|h|d)?$/.exec(text.trim().toLowerCase()) ?? [];
  if (amount === undefined) throw new InvalidArgumentError('It takes a time such as 500ms, 20s, 2m or 1h.');
  return Number(amount) * (MS[unit] as number);
}

export function size(text: string): number {
  const [, amount, unit = ''] = /^(\d*\.?\d+)\s*(?:([kmg])i?)?b?$/.exec(text.trim().toLowerCase()) ?? [];
  if (amount === undefined) throw new InvalidArgumentError('It takes a size such as 500KB or 64MB.');
  return Math.floor(Number(amount) * (BYTES[unit] as number));
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').filter((item) => item.trim() !== '')];
}
