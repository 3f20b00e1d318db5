import { once } from 'node:events';
import net from 'node:net';

/** A loopback port for a server that cannot pick its own. */
export async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
