// A program for Node that repeats a run.

import type { Device } from 'tensorloom';

import type { Feed } from '../inputs/feed.js';
import { keyLiteral, literal, type Recipe } from '../inputs/recipe.js';

interface Run {
  /** Where the model is, seen from the folder that the program runs in. */
  path: string;
  device: Device;
  /** Unless it is the only one. */
  signature?: string;
  recipes: ReadonlyMap<string, Recipe>;
}

/** Two inputs' files may have one name, and one folder cannot hold both. Later ones become copies. */
export function withDistinctFiles(feeds: readonly Feed[]): Feed[] {
  const names = new Set<string>();
  return feeds.map((feed, index) => {
    if (feed.fill !== 'file' || !feed.file) return feed;
    const { name, type } = feed.file;
    const isTaken = names.has(name);
    names.add(name);
    if (!isTaken) return feed;
    return { ...feed, file: new File([feed.file], `input${index + 1}-${name}`, { type }) };
  });
}

export function codeOf({ path, device, signature, recipes }: Run): string {
  const isOnGpu = device === 'webgpu';
  const nameAt = (index: number) => (recipes.size === 1 ? 'input' : `input${index + 1}`);
  const inputs = Array.from(recipes.values(), (recipe, index) => recipe.toCode(nameAt(index)));
  const feeds = Array.from(recipes.keys(), (key, index) => `${keyLiteral(key)}: ${nameAt(index)}`);
  const options = signature === undefined ? '' : `, ${literal({ signature })}`;
  const lines = [
    inputs.some((code) => code.includes('readFile(')) &&
      'import { readFile } from "node:fs/promises";',
    'import * as tl from "tensorloom";',
    isOnGpu && 'import { enableWebGPU } from "tensorloom/webgpu";',
    '',
    isOnGpu && 'await enableWebGPU();',
    `const model = await tl.loadModel(${literal(path)}${isOnGpu ? `, ${literal({ device })}` : ''});`,
    ...inputs,
    `const outputs = await model.runAsync({ ${feeds.join(', ')} }${options});`,
    'for (const [name, value] of Object.entries(outputs))',
    `  console.log(name, JSON.stringify(${isOnGpu ? 'await value.toCpu()' : 'value'}));`,
  ];
  return `${lines.filter((line) => line !== false).join('\n')}\n`;
}
