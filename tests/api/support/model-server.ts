// Serves a model's files on loopback, and writes them to disk.

import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

import { onTestFinished } from 'vitest';

export type Files = ReadonlyMap<string, Uint8Array>;

/** Answers a request itself and returns true, or leaves it to the server. */
type Override = (name: string, response: ServerResponse) => unknown;

export const bytesOf = (text: string) => new TextEncoder().encode(text);

/** Serves the files under `/${folder}/` until the test ends. `url` has no trailing slash. */
export async function serveFiles(files: Files, folder = 'model', override?: Override) {
  const requests: URL[] = [];
  const server = createServer((request, response) => {
    const url = new URL(request.url!, 'http://127.0.0.1');
    requests.push(url);
    const name = decodeURIComponent(url.pathname).replace(`/${folder}/`, '');
    if (override?.(name, response)) return;
    const body = files.get(name);
    response.writeHead(body ? 200 : 404, { 'Content-Length': body?.length ?? 0 }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${folder}`, requests };
}

/** The path of a new folder with the files, which is removed when the test ends. */
export function writeFiles(files: Files, folder = 'model'): string {
  const parent = mkdtempSync(join(tmpdir(), 'tensorloom-'));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  mkdirSync(join(parent, folder));
  for (const [name, bytes] of files) {
    mkdirSync(dirname(join(parent, folder, name)), { recursive: true });
    writeFileSync(join(parent, folder, name), bytes);
  }
  return join(parent, folder);
}
