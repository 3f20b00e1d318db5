// These take canonical URLs, whose shape is known, and so need no parser.

function pathStart(url: string): number {
  return url.indexOf('/', 8);
}

/** `https://example.com:8443` */
export function originOf(url: string): string {
  return url.slice(0, pathStart(url));
}

/** `example.com:8443`: the unit of politeness. */
export function hostOf(url: string): string {
  return url.slice(url.indexOf('/') + 2, pathStart(url));
}

/** `/path?query`: what goes on the request line. */
export function targetOf(url: string): string {
  const route = url.indexOf('#');
  return url.slice(pathStart(url), route === -1 ? undefined : route);
}

/** The name that a host shares with its `www.` twin. */
export function withoutWww(host: string): string {
  return host.startsWith('www.') ? host.slice(4) : host;
}
