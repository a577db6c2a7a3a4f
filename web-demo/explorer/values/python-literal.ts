// Python's way of writing lists and dicts of text.

const TOKEN = /"(?:[^"\\]|\\.)*"|\b[bu](?=['"])|'((?:[^'\\]|\\.)*)'|(\d+)(?=\s*:)|,(?=\s*[\]}])/g;

const requoted = (body: string) =>
  body.replace(/\\.|"/g, (part) => ({ '"': '\\"', "\\'": "'" })[part] ?? part);

/** With JSON's quotes, also around numbers that are keys, and without prefixes or last commas. */
export function pythonAsJson(text: string): string {
  return text.replace(TOKEN, (token, body?: string, key?: string) => {
    if (token.startsWith('"')) return token;
    const inner = key ?? (body === undefined ? undefined : requoted(body));
    return inner === undefined ? '' : `"${inner}"`;
  });
}
