// Certificates, written out in DER here so that tests need no openssl command.
import { generateKeyPairSync, getDiffieHellman, randomBytes, sign, X509Certificate } from 'node:crypto';
import https from 'node:https';
import { isIP } from 'node:net';
import { serve } from './site.js';

const DAY_MS = 86_400_000;

function der(tag, ...parts) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const size = content.length;
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 255];
  return Buffer.concat([Buffer.from([tag, ...length]), content]);
}
const sequence = (...parts) => der(0x30, ...parts);
const objectId = (hex) => der(0x06, Buffer.from(hex, 'hex'));
const time = (ms) => der(0x18, new Date(ms).toISOString().replace(/[-:T]|\.\d+/g, ''));

const ECDSA_WITH_SHA256 = sequence(objectId('2a8648ce3d040302'));
const COMMON_NAME = objectId('550403');
const ALTERNATIVE_NAMES = objectId('551d11');
const BASIC_CONSTRAINTS = objectId('551d13');
const AUTHORITY_INFO = objectId('2b06010505070101');
const CA_ISSUERS = objectId('2b06010505073002');
const extension = (id, ...parts) => sequence(id, der(0x04, sequence(...parts)));

/**
 * `{ key, cert }` in PEM, for host names and IPv4 addresses. `issuer` is the result of an earlier call with
 * `isAuthority`, and `issuerUrl` says where its certificate can be fetched.
 */
export function certificate({
  names = ['127.0.0.1', 'localhost'],
  expired = false,
  isAuthority = false,
  issuer = undefined,
  issuerUrl = undefined,
  rsa = false,
} = {}) {
  const { publicKey, privateKey } = rsa
    ? generateKeyPairSync('rsa', { modulusLength: 2048 })
    : generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const subject = sequence(der(0x31, sequence(COMMON_NAME, der(0x0c, `test ${randomBytes(4).toString('hex')}`))));
  const hosts = names.map((name) => (isIP(name) ? der(0x87, name.split('.').map(Number)) : der(0x82, name)));
  const extensions = [
    isAuthority ? extension(BASIC_CONSTRAINTS, der(0x01, [255])) : extension(ALTERNATIVE_NAMES, ...hosts),
    ...(issuerUrl ? [extension(AUTHORITY_INFO, sequence(CA_ISSUERS, der(0x86, issuerUrl)))] : []),
  ];
  const claims = sequence(
    der(0xa0, der(0x02, [2])),
    der(0x02, [1]),
    ECDSA_WITH_SHA256,
    issuer?.subject ?? subject,
    sequence(time(Date.now() - 2 * DAY_MS), time(Date.now() + (expired ? -DAY_MS : DAY_MS))),
    subject,
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, sequence(...extensions)),
  );
  const signed = sequence(claims, ECDSA_WITH_SHA256, der(0x03, [0], sign('sha256', claims, issuer?.key ?? privateKey)));
  const key = privateKey.export({ type: 'pkcs8', format: 'pem' });
  return { key, cert: new X509Certificate(signed).toString(), subject, der: signed };
}

export function selfSigned(options = {}) {
  const { key, cert } = certificate(options);
  return { key, cert };
}

/** Diffie-Hellman parameters of only 1,024 bits, in PEM. */
export function weakDhParameters() {
  const parameters = sequence(der(0x02, [0], getDiffieHellman('modp2').getPrime()), der(0x02, [2]));
  return `-----BEGIN DH PARAMETERS-----\n${parameters.toString('base64')}\n-----END DH PARAMETERS-----\n`;
}

/** `serve`, over https. The site's `cert` can go in the file that NODE_EXTRA_CA_CERTS names. */
export async function serveTls(pages, { identity = selfSigned(), ...where } = {}) {
  const site = await serve(pages, { server: https.createServer(identity), scheme: 'https', ...where });
  return { ...site, cert: identity.cert };
}
