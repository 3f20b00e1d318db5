export interface Endpoint {
  /** As in a URL, so an IPv6 address has brackets. */
  hostname: string;
  port: number;
  secure: boolean;
}

export function endpointOf(origin: string): Endpoint {
  const { hostname, port, protocol } = new URL(origin);
  const secure = protocol === 'https:';
  return { hostname, secure, port: port === '' ? (secure ? 443 : 80) : Number(port) };
}

export function withoutBrackets(hostname: string): string {
  return hostname.startsWith('[') ? hostname.slice(1, -1) : hostname;
}
