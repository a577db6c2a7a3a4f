// A Cloudflare Worker. Its path says what to do, and `?module=` what to give `init`.
import * as tl from 'tensorloom';
import hdf5 from 'tensorloom/tensorloom.hdf5.wasm';
import threads from 'tensorloom/tensorloom.relaxed-threads.wasm';
import plain from 'tensorloom/tensorloom.wasm';
import * as webgpu from 'tensorloom/webgpu';

import { exercise } from './exercise.mjs';

const MODULES = { plain, threads, hdf5 };

const ACTIONS = {
  async init(query) {
    const extraModules = query.has('extras') ? { 'tensorloom.hdf5.wasm': hdf5 } : undefined;
    await tl.init({ wasmModule: MODULES[query.get('module')], extraModules });
    return tl.runtimeInfo().threads;
  },
  exercise: () => exercise(tl, webgpu),
  async load(query) {
    const url = query.get('url');
    const source = query.has('bytes') ? await (await fetch(url)).arrayBuffer() : url;
    const model = await tl.loadModel(source);
    return Object.keys(model.signatures);
  },
};

export default {
  async fetch(request) {
    const { pathname, searchParams } = new URL(request.url);
    const result = ACTIONS[pathname.slice(1)](searchParams);
    return Response.json(await result.catch(({ code, message }) => ({ code, error: message })));
  },
};
