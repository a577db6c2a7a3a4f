// Runs a fuzzer's trial.mjs in another process, so that a hang can be ended and memory can be bounded.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

import { fuzzDir } from '../../../scripts/fuzz/corpus.mjs';

const TIMEOUT_MS = 120_000;
// 256 MB.
const MAX_PAGES = 4096;

export class TrialProcess {
  #script;
  #child;

  constructor(name) {
    this.#script = join(fuzzDir, name, 'trial.mjs');
  }

  /** Returns `{ outcome }`, or `{ problem }` for a finding. */
  async try(input) {
    this.#child ??= fork(this.#script, {
      serialization: 'advanced',
      execArgv: [`--wasm-max-mem-pages=${MAX_PAGES}`],
    });
    const answered = new AbortController();
    const { signal } = answered;
    const timer = setTimeout(() => this.stop(), TIMEOUT_MS);
    this.#child.send(input);
    const answer = await Promise.race([
      once(this.#child, 'message', { signal }).then(([message]) => message),
      once(this.#child, 'exit', { signal }).then(() => ({ problem: 'It hangs or crashes' })),
    ]);
    clearTimeout(timer);
    answered.abort();
    if (answer.problem) this.stop();
    return answer;
  }

  stop() {
    this.#child?.kill('SIGKILL');
    this.#child = undefined;
  }
}
