// Runs Python scripts that use TensorFlow, and carries tensors to and from them.

import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

import * as tl from 'tensorloom';

/** Little-endian bytes in base64; for strings, a list. */
export interface Encoded {
  dtype: tl.DType;
  shape: number[];
  data: string | string[];
}

export type EncodedTensors = Record<string, Encoded>;

export const toBase64 = (bytes: Uint8Array) => Buffer.from(bytes).toString('base64');

export async function encode(tensor: tl.Tensor): Promise<Encoded> {
  const bytes = await tensor.readBytes();
  const data = Array.isArray(bytes) ? bytes.map(toBase64) : toBase64(bytes);
  return { dtype: tensor.dtype, shape: tensor.shape as number[], data };
}

export function decode({ dtype, shape, data }: Encoded): tl.Tensor {
  const bytesOf = (text: string) => new Uint8Array(Buffer.from(text, 'base64'));
  const bytes = Array.isArray(data) ? data.map(bytesOf) : bytesOf(data);
  return tl.Tensor.fromBytes(bytes, { dtype, shape });
}

export async function encodeAll(tensors: Iterable<[string, tl.Tensor]>): Promise<EncodedTensors> {
  const entries = Array.from(tensors, async ([name, tensor]) => [name, await encode(tensor)]);
  return Object.fromEntries(await Promise.all(entries));
}

export function decodeAll(tensors: EncodedTensors): Record<string, tl.Tensor> {
  return Object.fromEntries(Object.entries(tensors).map(([name, each]) => [name, decode(each)]));
}

/** What a script prints. Its path is from the project's root. */
export function runPython(script: string, args: string[], input = ''): string {
  const path = fileURLToPath(new URL(`../../../${script}`, import.meta.url));
  return execFileSync(process.env.TENSORLOOM_PYTHON!, ['-B', path, ...args], {
    input,
    encoding: 'utf8',
    stdio: 'pipe',
    maxBuffer: Infinity,
    timeout: 540_000,
    // A cluster on loopback must not be looked for behind a proxy.
    env: { ...process.env, no_grpc_proxy: '127.0.0.1,localhost' },
  });
}

/** Questions for one TensorFlow process, since it is slow to start. */
export class Jobs {
  readonly #jobs: object[] = [];
  #answers: { value?: unknown; error?: string }[] = [];

  /** `script` is in this folder. */
  constructor(private readonly script = 'answer_jobs.py') {}

  /** `kind` is a function of the script. Returns what gives the answer after `run`. */
  add<Answer>(kind: string, args: object): () => Answer {
    const index = this.#jobs.push({ kind, args }) - 1;
    return () => {
      const { value, error } = this.#answers[index];
      if (error) throw new Error(`TensorFlow failed: ${error}`);
      return value as Answer;
    };
  }

  run(): void {
    const input = JSON.stringify(this.#jobs);
    this.#answers = JSON.parse(runPython(`tests/interop/support/${this.script}`, [], input));
  }
}
