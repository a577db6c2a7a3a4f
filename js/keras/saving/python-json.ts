// JSON for Python, in which 2.0 is not 2, and numbers need not be finite.

import { isSerialized } from '../engine/config.js';

function numberText(value: number, isFloat: boolean): string {
  if (!Number.isFinite(value)) return String(value);
  const text = Object.is(value, -0) ? '-0.0' : String(value);
  return isFloat && /^-?\d+$/.test(text) ? `${text}.0` : text;
}

/** `{ class_name: '__float__', config: { value } }` stands for a float, which may be whole. */
export function pythonJson(value: unknown): string {
  if (typeof value === 'number') return numberText(value, false);
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  if (Array.isArray(value)) return `[${value.map(pythonJson).join(', ')}]`;
  if (isSerialized(value) && value.class_name === '__float__') {
    return numberText(value.config.value as number, true);
  }
  const entries = Object.entries(value).map(
    ([key, item]) => `${pythonJson(key)}: ${pythonJson(item)}`,
  );
  return `{${entries.join(', ')}}`;
}
