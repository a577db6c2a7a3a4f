// Downloads and compiles WebAssembly.

import { fetchFile } from '../files/fetch-file.js';

export async function fetchWasm(url: URL): Promise<WebAssembly.Module> {
  const response = await fetchFile(url);
  if (!response.ok) throw new Error(`the server answered with status ${response.status}`);
  // Compiling during the download is refused unless the server gives exactly this type.
  return response.headers.get('content-type') === 'application/wasm'
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}
