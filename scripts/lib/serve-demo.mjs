// Serves the built demo to this machine.
import { once } from 'node:events';
import { createServer } from 'node:http';

import sirv from 'sirv';

import { ISOLATION_HEADERS } from '../build/demo.mjs';
import { ScriptError } from './process.mjs';

/** Port 0 is any that is free. Returns `{ url, close }`. */
export async function serveDemo(folder, port = 0) {
  const setHeaders = (response) => response.setHeaders(new Headers(ISOLATION_HEADERS));
  const server = createServer(sirv(folder, { dev: true, setHeaders }));
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    throw new ScriptError(
      `cannot serve on port ${port} (${error.code}): choose another with --port`,
    );
  }
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
