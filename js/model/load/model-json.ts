// Parses a model's JSON, and says where any mistake in it is.

import { invalidArgument } from '../../base/errors.js';

const isUnexpectedToken = ({ message }: Error) =>
  message.startsWith('Unexpected token') && !/position \d/.test(message);

/** V8 gives no position for such a token, but it ends the shortest text that fails in that way. */
function findUnexpectedToken(text: string): number {
  let [fine, failing] = [0, text.length];
  while (failing - fine > 1) {
    const length = (fine + failing) >>> 1;
    try {
      JSON.parse(text.slice(0, length));
      fine = length;
    } catch (error) {
      if (isUnexpectedToken(error as Error)) failing = length;
      else fine = length;
    }
  }
  return fine;
}

function describeSyntaxError(error: Error, text: string): string {
  // Older engines give only an offset, and for the end of the text not even that.
  const offset = isUnexpectedToken(error)
    ? findUnexpectedToken(text)
    : /position (\d+)/.exec(error.message)?.[1];
  if (offset === undefined && !/end of/i.test(error.message)) return `: ${error.message}`;
  const lines = text.slice(0, Number(offset ?? text.length)).split('\n');
  return ` at line ${lines.length}, column ${lines.at(-1)!.length + 1}: ${error.message}`;
}

export function parseModelJson(
  text: string,
  parse: (text: string) => unknown = JSON.parse,
): unknown {
  try {
    return parse(text);
  } catch (cause) {
    throw invalidArgument(`Cannot parse JSON${describeSyntaxError(cause as Error, text)}`, {
      cause,
    });
  }
}
