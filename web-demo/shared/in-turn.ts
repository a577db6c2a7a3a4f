// Makes a worker answer its calls in order, although some of them wait for files.

let queue: Promise<unknown> = Promise.resolve();

export function inTurn<Args extends unknown[], Result>(
  fn: (...args: Args) => Result | Promise<Result>,
) {
  return (...args: Args): Promise<Result> => {
    const result = queue.then(() => fn(...args));
    queue = result.catch(() => undefined);
    return result;
  };
}
