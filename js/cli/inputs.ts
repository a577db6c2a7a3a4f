// Reads a model's inputs from the command line and from files.

import { readFile } from 'node:fs/promises';
import { buffer as readAll } from 'node:stream/consumers';

import { invalidArgument } from '../base/errors.js';
import { parseExactJson } from '../base/exact-json.js';
import { inFile } from '../files/file-errors.js';
import { io, type DType, type Model, type RunOptions, type Tensor } from '../index.js';
import { chooseSignature } from '../model/model-call.js';
import { describeTensor, type SignatureTensor } from '../model/signature.js';
import { splitAssignment, type Values } from './command.js';
import { tensorFromJson } from './json-tensor.js';
import { PICTURE_FILE, pictureInput } from './picture.js';

export const CALL_OPTIONS = {
  input: {
    type: 'string',
    short: 'i',
    multiple: true,
    value: '[NAME=]VALUE',
    help: 'An input: JSON, or a .npy, .json, .jpg or .png file. Repeat it for each',
  },
  'pixel-range': {
    type: 'string',
    value: 'BLACK,WHITE',
    help: "What a picture's pixels are scaled to. By default 0,255",
  },
  inputs: {
    type: 'string',
    value: 'FILE',
    help: 'A JSON object of inputs by name, or - for standard input',
  },
  output: {
    type: 'string',
    short: 'o',
    multiple: true,
    value: 'NAME',
    help: "An output or any tensor. By default all the signature's outputs",
  },
  signature: { type: 'string', short: 's', value: 'NAME', help: 'By default serving_default' },
  device: { type: 'string', value: 'NAME', help: 'cpu, the default, webgpu or auto' },
  threads: { type: 'string', value: 'N', help: 'By default one for each core, up to 4' },
} as const;

type CallValues = Values<typeof CALL_OPTIONS>;

export function runOptionsOf(values: CallValues): RunOptions {
  return { signature: values.signature, outputs: values.output };
}

/** The inputs of the signature that the options choose. */
export class ModelPorts {
  readonly #model: Model;
  readonly #declared: ReadonlyMap<string, SignatureTensor>;

  constructor(model: Model, { signature, outputs }: RunOptions) {
    this.#model = model;
    // Reading `signatures` infers one for a file that has none.
    const isAmbiguous = Object.keys(model.signatures).length > 1;
    const options = { signature, outputs: isAmbiguous ? outputs : undefined };
    this.#declared = new Map(Object.entries(chooseSignature(model.loaded, options)?.inputs ?? {}));
  }

  /** By the signature's key or a tensor's name; without either, the only input. */
  find(name: string | undefined): SignatureTensor {
    const keys = [...this.#declared.keys()];
    const listed = keys.map((key) => `'${key}'`).join(', ') || 'none';
    if (name === undefined && keys.length !== 1) {
      throw invalidArgument(`Say which input with NAME=; the model's inputs are ${listed}`);
    }
    const key = name ?? keys[0];
    try {
      const declared = this.#declared.get(key);
      const found = describeTensor(this.#model.graph.tensor(declared?.name ?? key));
      return { ...found, shape: declared?.shape ?? found.shape };
    } catch (cause) {
      const message = `The model has no input or tensor named '${key}'; its inputs are ${listed}`;
      throw invalidArgument(message, { cause });
    }
  }

  /** The signature's key for the tensor of that name, if it has one. */
  keyOf(name: string): string {
    return [...this.#declared].find(([, input]) => input.name === name)?.[0] ?? name;
  }
}

function parseJson(source: string | Uint8Array, advice = ''): unknown {
  try {
    // Text in another encoding would otherwise reach the model with its accents replaced.
    const decoder = new TextDecoder('utf-8', { fatal: true });
    return parseExactJson(typeof source === 'string' ? source : decoder.decode(source));
  } catch (cause) {
    throw invalidArgument(`${(cause as Error).message}${advice}`, { cause });
  }
}

async function readValue(text: string, key: string, dtype: DType): Promise<Tensor> {
  if (!/\.(npy|json)$/i.test(text)) {
    const advice =
      '. Give JSON, with strings in double quotes, or a .npy, .json, .jpg or .png file';
    return inFile(`The input '${key}'`, () => tensorFromJson(parseJson(text, advice), dtype));
  }
  const file = await readFile(text);
  return inFile(text, () =>
    /npy$/i.test(text) ? io.decodeNpy(file, { dtype }) : tensorFromJson(parseJson(file), dtype),
  );
}

async function readPicture(path: string, port: SignatureTensor, range?: string): Promise<Tensor> {
  return pictureInput(await readFile(path), port, range).catch((error: unknown) =>
    inFile(path, () => {
      throw error;
    }),
  );
}

async function readInputsFile(path: string): Promise<[string, unknown][]> {
  const file = await (path === '-' ? readAll(process.stdin) : readFile(path));
  return inFile(path === '-' ? 'Standard input' : path, () => {
    const parsed = parseJson(file);
    if (typeof parsed === 'object' && parsed && !Array.isArray(parsed))
      return Object.entries(parsed);
    throw invalidArgument('Expected an object of inputs by name, such as {"x": [1, 2]}');
  });
}

/** The values of `--inputs` and then of `--input`, by the signature's keys or tensors' names. */
export async function readInputs(ports: ModelPorts, values: CallValues) {
  const inputs = new Map<string, Tensor>();
  for (const [given, json] of values.inputs ? await readInputsFile(values.inputs) : []) {
    const { name, dtype } = ports.find(given);
    const value = inFile(`The input '${given}'`, () => tensorFromJson(json, dtype));
    inputs.set(ports.keyOf(name), value);
  }
  for (const [given, text] of (values.input ?? []).map(splitAssignment)) {
    const port = ports.find(given);
    const key = ports.keyOf(port.name);
    const value = PICTURE_FILE.test(text)
      ? readPicture(text, port, values['pixel-range'])
      : readValue(text, key, port.dtype);
    inputs.set(key, await value);
  }
  return inputs;
}
