import { BlockList, isIP } from 'node:net';
import { type Endpoint, withoutBrackets } from './endpoint.js';

type Rule = (host: string, port: number) => boolean;

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4';
}

function subnetRule(address: string, prefix: string | undefined): Rule {
  const bits = familyOf(address) === 'ipv6' ? 128 : 32;
  const subnet = new BlockList();
  subnet.addSubnet(address, Math.min(Number(prefix ?? bits), bits), familyOf(address));
  return (host) => isIP(host) !== 0 && subnet.check(host, familyOf(host));
}

function parseRule(entry: string): Rule {
  if (entry === '*') return () => true;
  const [, name, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (name !== undefined) {
    const matches = parseRule(name);
    return (host, actual) => actual === Number(port) && matches(host, actual);
  }
  const [, address = '', prefix] = /^\[?([^\]/]*)\]?(?:\/(\d+))?$/.exec(entry) ?? [];
  if (isIP(address)) return subnetRule(address, prefix);
  const domain = entry.replace(/^\*?\.|\.$/g, '');
  return (host) => !isIP(host) && (host === domain || host.endsWith(`.${domain}`));
}

/** Reads a `no_proxy` list: `*`, domains (with their subdomains), addresses and subnets, each with an optional port. */
export function parseNoProxy(list: string): (target: Endpoint) => boolean {
  const entries = list.toLowerCase().split(/[\s,]+/);
  const rules = entries.filter((entry) => entry !== '').map(parseRule);
  return ({ hostname, port }) => rules.some((rule) => rule(withoutBrackets(hostname).replace(/\.$/, ''), port));
}
