import { isAction } from './actions.js';

export function looksLikeLogout(url: string): boolean {
  return isAction(url, true);
}
