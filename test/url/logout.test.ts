import { expect, test } from 'vitest';
import { looksLikeLogout } from '../../src/url/logout.js';

test.each([
  ...['/logout', '/accounts/logout/?next=/', '/users/sign_out', '/Account/LogOff', '/log-out.php', '/doLogout.do'],
  ...['/signout;jsessionid=1', '/logout/5f2c', '/session/destroy', '/wp-login.php?action=logout&_wpnonce=1'],
  ...['/?logout', '/index.php?logout=1', '/w/index.php?title=Special:UserLogout', '/?route=account/logout'],
])('%s is a logout', (target) => {
  expect(looksLikeLogout(`https://a.test${target}`)).toBe(true);
});

test.each([
  ...['/', '/blog/how-to-logout-of-x', '/catalogoutlet', '/blogout', '/design-off', '/login', '/logout-tips'],
  ...['/search?q=logout', '/login?next=/logout', '/?topic=why-logout-fails'],
])('%s is not', (target) => {
  expect(looksLikeLogout(`https://logout.test${target}`)).toBe(false);
});
