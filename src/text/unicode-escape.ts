/** One UTF-16 unit as `\uXXXX`, which JSON and YAML both read. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
