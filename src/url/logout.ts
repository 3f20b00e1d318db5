import { targetOf } from './parts.js';

const LEAVE = '(?:log|sign)[-_]?(?:out|off)|end[-_]?session|deconnexion|abmelden';
const BEFORE = '(?:do|user|users|account|member|customer|admin|auth|session|sso|saml|wp)[-_.]?';
const AFTER = '[-_]?(?:user|all|now|action|handler|servlet|page|confirm|redirect)';
const EXTENSION = '(?:\\.[a-z]{2,6})?';
const WORD = `(?:${BEFORE})?(?:${LEAVE})(?:${AFTER})?${EXTENSION}`;

const IN_PATH = new RegExp(`/(?:${WORD}|sessions?/(?:destroy|end))(?:[/;]|$)`, 'i');
const AS_FLAG = new RegExp(`^${WORD}$`, 'i');
const AS_ACTION = new RegExp(`(?:^|[/.:]|%2F|%3A)${WORD}/?$`, 'i');
/** Parameters whose value is something to look up or come back to, not something to do. */
const PASSIVE = /^(?:q|s|query|search|keywords?|term|tag|next|from|ref|(?:return|redirect)\w*)$/i;

/** Whether following this canonical URL would probably end a session: a whole segment or parameter has to say so. */
export function looksLikeLogout(url: string): boolean {
  const [path = '', query = ''] = targetOf(url).split('?', 2);
  if (IN_PATH.test(path)) return true;
  return query.split(/[&;]/).some((parameter) => {
    const [name = '', value = ''] = parameter.split('=', 2);
    return AS_FLAG.test(name) || (!PASSIVE.test(name) && AS_ACTION.test(value || name));
  });
}
