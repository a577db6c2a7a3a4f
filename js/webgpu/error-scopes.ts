// Error scopes belong to a device, which an app may share with us. Ours are open only while our own
// calls run, so that neither sees the other's errors.

// Running out of memory is the cause of the validation errors that follow it, so it is popped first.
const FILTERS: GPUErrorFilter[] = ['internal', 'validation', 'out-of-memory'];

/** Why the device refused something. */
export type Failure = GPUError | Error;

/** Calls `fn`. Returns its result, and the first error that its calls turn out to have made. */
export function capturingErrors<T>(
  device: GPUDevice,
  fn: () => T,
): [result: T, failure: Promise<Failure | undefined>] {
  // A scope is refused only when the device is lost, which is reported by itself.
  const pop = () => Promise.all(FILTERS.map(() => device.popErrorScope().catch(() => null)));
  for (const filter of FILTERS) device.pushErrorScope(filter);
  let result: T;
  try {
    result = fn();
  } catch (error) {
    void pop();
    throw error;
  }
  return [result, pop().then((errors) => errors.find((each) => each !== null) ?? undefined)];
}

/** A buffer or a pipeline, of which the device says only later whether it could be made. */
export interface Fallible {
  /** Present until it has. */
  outcome?: Promise<unknown>;
  failure?: Failure;
}

/** Is told of each thing that is being made. */
export type Watcher = (made: Fallible, failure: Promise<Failure | undefined>) => void;
