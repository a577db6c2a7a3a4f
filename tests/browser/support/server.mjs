// Serves folders on loopback, for a page under test.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';

export const projectRoot = fileURLToPath(new URL('../../..', import.meta.url));

/** The headers of a cross-origin-isolated page. */
export const ISOLATED = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

const TYPES = {
  '.css': 'text/css',
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.mjs': 'text/javascript',
  '.wasm': 'application/wasm',
};

// A page in which `import('tensorloom')` gives the package as it was last built.
const imports = {
  tensorloom: '/dist/index.browser.js',
  'tensorloom/webgpu': '/dist/webgpu.browser.js',
};
const BLANK_PAGE = `<!doctype html><script type="importmap">${JSON.stringify({ imports })}</script>`;

/** Serves `root`, with a blank page at `/`. Returns `{ url, close }`. */
export async function serve(root = projectRoot, headers = {}) {
  const server = createServer(async (request, response) => {
    const path = posix.normalize(decodeURIComponent(new URL(request.url, 'http://x').pathname));
    const body = path === '/' ? BLANK_PAGE : await readFile(join(root, path)).catch(() => null);
    const type = path === '/' ? TYPES['.html'] : TYPES[extname(path)];
    response.writeHead(body ? 200 : 404, {
      'Content-Type': type ?? 'application/octet-stream',
      ...headers,
    });
    response.end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
