// Self-signed certificates, written out in DER here so that tests need no openssl command.
import { generateKeyPairSync, randomBytes, sign, X509Certificate } from 'node:crypto';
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

/** `{ key, cert }` in PEM, for host names and IPv4 addresses. */
export function selfSigned({ names = ['127.0.0.1', 'localhost'], expired = false } = {}) {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const subject = sequence(der(0x31, sequence(COMMON_NAME, der(0x0c, `test ${randomBytes(4).toString('hex')}`))));
  const hosts = names.map((name) => (isIP(name) ? der(0x87, name.split('.').map(Number)) : der(0x82, name)));
  const claims = sequence(
    der(0xa0, der(0x02, [2])),
    der(0x02, [1]),
    ECDSA_WITH_SHA256,
    subject,
    sequence(time(Date.now() - 2 * DAY_MS), time(Date.now() + (expired ? -DAY_MS : DAY_MS))),
    subject,
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, sequence(sequence(ALTERNATIVE_NAMES, der(0x04, sequence(...hosts))))),
  );
  const signed = sequence(claims, ECDSA_WITH_SHA256, der(0x03, [0], sign('sha256', claims, privateKey)));
  return { key: privateKey.export({ type: 'pkcs8', format: 'pem' }), cert: new X509Certificate(signed).toString() };
}

/** `serve`, over https. The site's `cert` can go in the file that NODE_EXTRA_CA_CERTS names. */
export async function serveTls(pages, { identity = selfSigned(), ...where } = {}) {
  const site = await serve(pages, { server: https.createServer(identity), scheme: 'https', ...where });
  return { ...site, cert: identity.cert };
}
