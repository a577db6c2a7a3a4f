// Reads the benchmarks' command lines.
import { ScriptError } from '../../scripts/lib/process.mjs';

export function positiveInteger(text, option) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new ScriptError(`--${option} must be a positive integer, but is ${text}`);
}
