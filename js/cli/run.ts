// `tensorloom run`: computes a model's outputs, and prints or saves them.

import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

import { io, type Tensor } from '../index.js';
import { nameMaker } from '../base/unique-names.js';
import { openModel, runToCpu, type Command } from './command.js';
import { CALL_OPTIONS, ModelPorts, readInputs, runOptionsOf } from './inputs.js';
import { tensorToJson } from './json-tensor.js';
import { indent, print, printJson, shapeText, table } from './terminal.js';

const OPTIONS = {
  ...CALL_OPTIONS,
  'out-dir': { type: 'string', value: 'FOLDER', help: 'Write each output there as NAME.npy' },
} as const;

type Outputs = [key: string, value: Tensor][];

async function saveOutputs(outputs: Outputs, folder: string, asJson?: boolean): Promise<void> {
  await mkdir(folder, { recursive: true });
  // Some file systems ignore case.
  const uniqueName = nameMaker([]);
  const saved = [];
  for (const [key, value] of outputs) {
    // A key comes from the model, and must not lead out of the folder.
    const stem = key.replace(/:0$/, '').replace(/[^\w-]/g, '_');
    const file = join(folder, `${stem}${uniqueName(stem.toLowerCase()).slice(stem.length)}.npy`);
    await writeFile(file, await io.encodeNpy(value));
    saved.push({ key, dtype: value.dtype, shape: value.shape, file });
  }
  if (asJson) printJson(Object.fromEntries(saved.map(({ key, ...rest }) => [key, rest])));
  else
    print(table(saved.map(({ key, dtype, shape, file }) => [key, dtype, shapeText(shape), file])));
}

async function printOutputs(outputs: Outputs, asJson?: boolean): Promise<void> {
  if (!asJson) {
    return print(outputs.flatMap(([key, value]) => [key, ...indent(String(value).split('\n'))]));
  }
  const entries = outputs.map(async ([key, value]) => [key, await tensorToJson(value)]);
  printJson(Object.fromEntries(await Promise.all(entries)));
}

export const run: Command<typeof OPTIONS> = {
  summary: "Compute a model's outputs",
  options: OPTIONS,
  examples: [
    "tensorloom run saved_model -i 'x=[[1, 2]]' --json",
    'tensorloom run frozen.pb -i image=cat.jpg -o logits --out-dir results',
  ],
  async execute(source, values) {
    using model = await openModel(source, values);
    const options = runOptionsOf(values);
    const inputs = await readInputs(new ModelPorts(model, options), values);
    const outputs = await runToCpu(model, inputs, options);
    if (values['out-dir']) await saveOutputs(outputs, values['out-dir'], values.json);
    else await printOutputs(outputs, values.json);
  },
};
