// What the commands share: how one is declared, parsed and explained, and opening its model.

import { parseArgs } from 'node:util';

import { dispose, init, loadModel } from '../index.js';
import type { LoadModelOptions, Model, ModelInputs, RunOptions, Tensor } from '../index.js';
import { enableWebGPU } from '../webgpu/index.js';
import { section, table } from './terminal.js';

/** A command line that makes no sense, whatever the files hold. */
export class UsageError extends Error {}

interface Option {
  type: 'string' | 'boolean';
  short?: string;
  multiple?: boolean;
  /** What stands for the value in the help. */
  value?: string;
  help: string;
}

export type Options = Record<string, Option>;

export type Values<O extends Options> = {
  [Name in keyof O]?: O[Name] extends { type: 'boolean' }
    ? boolean
    : O[Name] extends { multiple: true }
      ? string[]
      : string;
};

export const COMMON_OPTIONS = {
  tags: { type: 'string', value: 'A,B', help: 'Which graph of a SavedModel to load' },
  json: { type: 'boolean', help: 'Print JSON' },
  help: { type: 'boolean', short: 'h', help: 'Print this help' },
} as const;

export interface Command<O extends Options = Options> {
  summary: string;
  options: O;
  examples: string[];
  execute(source: string, values: Values<O & typeof COMMON_OPTIONS>): Promise<void>;
}

const optionsOf = (command: Command): Options => ({ ...command.options, ...COMMON_OPTIONS });

export function parseCommandLine(command: Command, args: string[]) {
  try {
    const parsed = parseArgs({ args, options: optionsOf(command), allowPositionals: true });
    return {
      positionals: parsed.positionals,
      values: parsed.values as Values<typeof COMMON_OPTIONS>,
    };
  } catch (cause) {
    // The rest of Node's message is advice on `--`.
    throw new UsageError((cause as Error).message.split(/\.\s/)[0], { cause });
  }
}

export function helpFor(name: string, command: Command): string[] {
  const options = Object.entries(optionsOf(command)).map(([long, { short, value = '', help }]) => [
    `${short ? `-${short},` : '   '} --${long} ${value}`,
    help,
  ]);
  return [
    `Usage: tensorloom ${name} MODEL [options]`,
    '',
    `${command.summary}.`,
    ...section('Options:', table(options)),
    ...section('Examples:', command.examples),
  ];
}

export function parseCount(option: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new UsageError(`--${option} needs a positive whole number, but was given '${text}'`);
}

/** Splits the `NAME=VALUE` of an option. The name is absent if the text is only a value. */
export function splitAssignment(text: string): [name: string | undefined, value: string] {
  const name = /^[^="[{]+(?==)/.exec(text)?.[0];
  return name === undefined ? [undefined, text] : [name, text.slice(name.length + 1)];
}

/** The outputs, on the CPU. The caller owns them. */
export async function runToCpu(
  model: Model,
  inputs: ModelInputs,
  options: RunOptions,
): Promise<[key: string, value: Tensor][]> {
  const outputs = await model.runAsync(inputs, options);
  try {
    return await Promise.all(
      Object.entries(outputs).map(async ([key, value]) => [key, await value.toCpu()]),
    );
  } finally {
    dispose(outputs);
  }
}

export async function openModel(
  source: string,
  values: { tags?: string; threads?: string; device?: string },
  options?: LoadModelOptions,
): Promise<Model> {
  const { device = 'cpu' } = values;
  if (device !== 'cpu' && device !== 'webgpu' && device !== 'auto') {
    throw new UsageError(`--device needs cpu, webgpu or auto, but was given '${device}'`);
  }
  await init({ threads: parseCount('threads', values.threads) });
  if (device === 'webgpu') await enableWebGPU();
  if (device === 'auto') await enableWebGPU().catch(() => undefined);
  return loadModel(source, { ...options, device, tags: values.tags?.split(',') });
}
