// Puts a result, or the error in its place, where the test reads it.

export async function report(promise) {
  const result = await promise.catch((error) => ({ error: error.message }));
  document.querySelector('output').textContent = JSON.stringify(result);
  // Firefox prints this.
  globalThis.dump?.(`\nResult: ${JSON.stringify(result)}\n`);
}

export function resultOf(worker) {
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
  });
}
