// Applies require_auth and channel_binding=require. The driver alone answers whichever request the server makes.
import type * as Pg from 'pg';
import { type Parameters, unsupported } from './parameters.js';

/** The driver's options, which also reach the clients of BullMQ's pools. */
export interface ClientConfig extends Pg.ClientConfig {
  /** The methods by which the server may authenticate us. */
  methods: string[];
  needsChannelBinding: boolean;
}

export type CheckedClient = new (config: ClientConfig) => Pg.Client;

/** The code of the error for a server that asks for another method. */
export const METHOD_REFUSED = 'METHOD_REFUSED';

const SCRAM = 'scram-sha-256';
const METHODS = ['password', 'md5', 'gss', 'sspi', SCRAM, 'oauth', 'none'];
const METHOD_BY_REQUEST = new Map([
  ['authenticationCleartextPassword', 'password'],
  ['authenticationMD5Password', 'md5'],
  ['authenticationSASL', SCRAM],
]);

export function allowedMethods({ require_auth: list }: Parameters): string[] {
  if (!list) return METHODS;
  const names = list.split(',');
  const isNegated = list.startsWith('!');
  const spell = (method: string): string => (isNegated ? `!${method}` : method);
  if (!names.every((name) => METHODS.map(spell).includes(name)))
    throw unsupported('require_auth', `it must list some of ${METHODS.join(', ')}, each or none with a "!"`);
  return METHODS.filter((method) => names.includes(spell(method)) !== isNegated);
}

/** The driver's client, which hangs up on a server that would authenticate it in a way that is not allowed. */
export function checkedClient(pg: typeof Pg): CheckedClient {
  return class extends pg.Client {
    constructor(config: ClientConfig) {
      super(config);
      checkAuthentication(this.connection, config);
    }
  };
}

function checkAuthentication(connection: Pg.Connection, { methods, needsChannelBinding, ssl }: ClientConfig): void {
  let completed = 'none';
  const faultOf = (method: string, isBound: boolean): string | undefined => {
    const offer = method === 'none' ? 'completed no authentication' : `asked for ${method} authentication`;
    if (!methods.includes(method)) return `the server ${offer}, which require_auth does not allow`;
    return needsChannelBinding && !isBound
      ? `channel binding is required, but the server ${offer} without it`
      : undefined;
  };
  // The driver emits `message` before it acts on the message.
  connection.on('message', function check({ name, mechanisms }: { name: string; mechanisms?: string[] }): void {
    const method = METHOD_BY_REQUEST.get(name);
    let fault: string | undefined;
    if (method !== undefined) {
      fault = faultOf(method, Boolean(ssl && mechanisms?.includes('SCRAM-SHA-256-PLUS')));
      // SCRAM is complete only once the server has proved that it knows the password.
      completed = method === SCRAM ? 'none' : method;
    } else if (name === 'authenticationSASLFinal') completed = SCRAM;
    else if (name === 'readyForQuery') {
      fault = faultOf(completed, completed === SCRAM);
      connection.off('message', check);
    }
    if (fault === undefined) return;
    connection.removeAllListeners(name).removeAllListeners('readyForQuery');
    connection.stream.destroy(Object.assign(new Error(fault), { code: METHOD_REFUSED }));
  });
}
