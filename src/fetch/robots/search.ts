// V8's own search is the fastest, but at worst it takes the product of the two lengths.
const MAX_NATIVE_NEEDLE = 16;

/** `text.indexOf(needle, from)`, in time linear in the text whatever the needle (Knuth, Morris and Pratt). */
export function linearIndexOf(text: string, needle: string, from: number): number {
  if (needle.length <= MAX_NATIVE_NEEDLE) return text.indexOf(needle, from);
  if (needle.length > text.length - from) return -1;
  const start = text.indexOf(needle.slice(0, MAX_NATIVE_NEEDLE), from);
  if (start === -1) return -1;

  const borders = new Uint32Array(needle.length);
  const advance = (matched: number, code: number): number => {
    let length = matched;
    while (needle.charCodeAt(length) !== code) {
      if (length === 0) return 0;
      length = borders[length - 1] as number;
    }
    return length + 1;
  };
  for (let i = 1; i < needle.length; i++) borders[i] = advance(borders[i - 1] as number, needle.charCodeAt(i));
  for (let i = start, matched = 0; i < text.length; i++) {
    matched = advance(matched, text.charCodeAt(i));
    if (matched === needle.length) return i + 1 - matched;
  }
  return -1;
}
