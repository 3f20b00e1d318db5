// A file on disk has no Content-Type header, so what that header said of its charset must go into the file.
import { isAscii } from 'node:buffer';
import type { ResponseHeaders } from '../../../../operators/types/record.js';
import { charsetNamed, declaredInMeta, declaredInXml } from '../../../html/declared-charset.js';
import { decodePage } from '../../../html/markup.js';
import { charsetLabelOf, mediaTypeOf } from '../../../html/media-type.js';
import { declaredInCss, type SourceFile } from '../../../html/references/source-file.js';
import type { Edit } from './rewrite.js';

export const BYTE_ORDER_MARK = '\ufeff';
const UTF8_MARK = '\xef\xbb\xbf';
/** What may come before a `<meta>` without changing how the page is read. */
const PROLOG = /^(?:\s*(?:<!--.*?-->|<[!?](?!--)[^>]*>|<(?:html|head)(?:\s(?:[^>"']|"[^"]*"|'[^']*')*)?>))*/is;
const XML_DECLARATION = /^<\?xml[^>]*>/;
const MAX_PROLOG = 65_536;

/** The declaration that a file lacks, if any. It goes in ahead of any wrong one, which then has no effect. */
export function charsetEdit({ markup, syntax, charset }: SourceFile, body: Buffer): Edit | undefined {
  const { source } = markup;
  if (source.startsWith(UTF8_MARK)) return undefined;
  if (syntax === 'css') {
    const isClear = declaredInCss(source) === charset || (isAscii(body) && declaredInCss(source) === undefined);
    return isClear ? undefined : { start: 0, end: 0, text: `@charset "${charset}";` };
  }
  if (syntax === 'xml') {
    if ((declaredInXml(source) ?? 'utf-8') === charset) return undefined;
    const end = XML_DECLARATION.exec(source)?.[0].length ?? 0;
    return { start: 0, end, text: `<?xml version="1.0" encoding="${charset}"?>` };
  }
  if (declaredInMeta(markup) === charset) return undefined;
  const at = PROLOG.exec(source.slice(0, MAX_PROLOG))?.[0].length ?? 0;
  return { start: at, end: at, text: `<meta charset="${charset}">` };
}

/** A script can declare only UTF-8, by a byte order mark. It needs to only where some page has another charset. */
export function scriptWithCharset(body: Buffer, headers: ResponseHeaders, pageCharsets: Set<string>): Buffer | string {
  const type = headers['content-type'];
  const charset = mediaTypeOf(type)?.endsWith('script') ? charsetNamed(charsetLabelOf(type)) : undefined;
  if (charset === undefined || isAscii(body) || [...pageCharsets].every((each) => each === charset)) return body;
  return BYTE_ORDER_MARK + decodePage(body, charset);
}
