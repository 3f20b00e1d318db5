import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../support/free-port.js';
import { isInstalled, Missing, workFolder } from './measure.js';

function certificate(prefix) {
  const files = ['-keyout', `${prefix}.key`, '-out', `${prefix}.pem`];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', '/CN=bench', ...files], {
    stdio: 'ignore',
  });
  return `ssl_certificate ${prefix}.pem; ssl_certificate_key ${prefix}.key;`;
}

/** Serves a folder on loopback while `work` runs. `takePages` gives the pages served since it was last called. */
export async function withNginx(folder, { https = false, gzip = false }, work) {
  if (!isInstalled('nginx')) throw new Missing('nginx');
  if (!fs.existsSync(folder)) throw new Missing(folder);
  const port = await freePort();
  const prefix = `${workFolder}/nginx`;
  fs.writeFileSync(`${prefix}.access`, '');
  fs.writeFileSync(
    `${prefix}.conf`,
    `daemon off; master_process off; pid ${prefix}.pid; error_log ${prefix}.errors; events {}
    http {
      types { text/html html; } default_type application/octet-stream;
      log_format pages '$status $uri'; access_log ${prefix}.access pages buffer=1m flush=200ms;
      sendfile on; keepalive_requests 1000000; gzip_static ${gzip ? 'on' : 'off'}; ${https ? certificate(prefix) : ''}
      server { listen 127.0.0.1:${port} ${https ? 'ssl' : ''}; root ${folder}; }
    }`,
  );
  const server = spawn('nginx', ['-e', `${prefix}.errors`, '-c', `${prefix}.conf`], { stdio: 'ignore' });
  async function takePages() {
    await sleep(400);
    const log = fs.readFileSync(`${prefix}.access`, 'latin1');
    fs.truncateSync(`${prefix}.access`);
    return new Set(log.match(/(?<=^200 ).*\.html$/gm));
  }
  try {
    await sleep(500);
    return await work({ root: `${https ? 'https' : 'http'}://127.0.0.1:${port}/index.html`, takePages });
  } finally {
    server.kill();
  }
}
