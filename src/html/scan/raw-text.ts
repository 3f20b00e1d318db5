const COMMENT_END = /--!?>/g;
const SCRIPT_MARK = /<\/?script[\t\n\f\r />]|<!(?=--)/gi;
const ESCAPED_SCRIPT_MARK = /<\/?script[\t\n\f\r />]|-->/gi;
const endTags = new Map<string, RegExp>();

/** The position after the next `text`, or the end of the source. */
export function positionAfter(source: string, text: string, from: number): number {
  const at = source.indexOf(text, from);
  return at === -1 ? source.length : at + text.length;
}

/** The position after the comment whose `<!--` ends at `from`. */
export function commentEnd(source: string, from: number): number {
  if (source.startsWith('>', from)) return from + 1;
  if (source.startsWith('->', from)) return from + 2;
  COMMENT_END.lastIndex = from;
  return COMMENT_END.test(source) ? COMMENT_END.lastIndex : source.length;
}

/** Between `<!--` and `-->`, a `<script>` that the script writes takes the next `</script>` for itself. */
function scriptEnd(source: string, from: number): number {
  let state: 'plain' | 'escaped' | 'double-escaped' = 'plain';
  for (let at = from; ; ) {
    const marks: RegExp = state === 'plain' ? SCRIPT_MARK : ESCAPED_SCRIPT_MARK;
    marks.lastIndex = at;
    const mark = marks.exec(source);
    if (mark === null) return source.length;
    at = marks.lastIndex;
    if (mark[0] === '<!') state = 'escaped';
    else if (mark[0] === '-->') state = 'plain';
    else if (mark[0][1] !== '/') state = state === 'plain' ? 'plain' : 'double-escaped';
    else if (state === 'double-escaped') state = 'escaped';
    else return mark.index;
  }
}

/** Where the end tag of a raw text element starts, given where its content does. */
export function rawTextEnd(source: string, name: string, from: number): number {
  if (name === 'script') return scriptEnd(source, from);
  if (name === 'plaintext') return source.length;
  let endTag = endTags.get(name);
  if (endTag === undefined) {
    endTag = new RegExp(`</${name}[\\t\\n\\f\\r />]`, 'gi');
    endTags.set(name, endTag);
  }
  endTag.lastIndex = from;
  return endTag.exec(source)?.index ?? source.length;
}
