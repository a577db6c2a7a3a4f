// Removes from errors the parts of a URL that may be secret: user, password, query and fragment.
// A platform's errors also lose the values of headers.

// Resolving a URL as a path leaves one slash. A scheme of one letter is a Windows drive.
const URL_IN_TEXT = /([a-z\d]{2}:[/\\]{1,2})(\S*[^\s'"`:,.;)])/gi;
const MAX_CAUSES = 8;
// Most engines quote the value when they refuse a header, such as a token with a line break in it.
const REFUSED_HEADER = /^(?=.*header)(?=.*(?:invalid|legal)).*/is;
const CREDENTIALS = /\b(Bearer|Basic) [\w.~+/=-]+/g;

/** What follows the `scheme://` of a URL, which need not be valid. */
function redactAddress(address: string): string {
  const [, authority, path, rest] = /^([^/\\?#]*)([^?#]*)(.*)$/s.exec(address)!;
  const host = authority.slice(authority.lastIndexOf('@') + 1);
  // A password with a bare `/`, `?` or `#` in it looks like a port that is not a number.
  const mayBePassword = !/^(\[.*\]|[^:]*)(:\d*)?$/.test(host);
  if (mayBePassword && path.includes('@')) return path.slice(path.lastIndexOf('@') + 1);
  return mayBePassword && rest.includes('@') ? '…' : host + path;
}

/** A URL, absolute or relative, as a message may show it. */
export function redactLocation(location: string): string {
  const opaqueScheme = /^\s*(data|blob):/i.exec(location)?.[1];
  if (opaqueScheme) return `a ${opaqueScheme}: URL`;
  const [, scheme = '', address] = /^(\s*(?:[a-z][a-z\d+.-]*:)?[/\\]+)?(.*)$/is.exec(location)!;
  return scheme + redactAddress(address);
}

/** `text`, with each absolute URL in it redacted. */
export function redactUrls(text: string): string {
  return text.replace(
    URL_IN_TEXT,
    (_, start: string, address: string) => start + redactAddress(address),
  );
}

/**
 * A copy of a platform's error about `location`, with its causes. Only the name, the code and the
 * message are kept: other properties hold whole URLs, those of redirects too.
 */
export function redactError(error: unknown, location: string, depth = 0): Error {
  const { name, code, message = error, cause } = Object(error) as Record<string, unknown>;
  const query = /[?#].+/s.exec(location)?.[0] ?? '';
  const text = String(message)
    .replace(REFUSED_HEADER, 'A header has an invalid name or value')
    .replace(CREDENTIALS, '$1 …')
    .replaceAll(location, () => redactLocation(location));
  const hasCause = cause !== undefined && depth < MAX_CAUSES;
  const copy = new Error(
    redactUrls(text.replaceAll(query, '')),
    hasCause ? { cause: redactError(cause, location, depth + 1) } : undefined,
  );
  if (typeof name === 'string') copy.name = name;
  return code === undefined ? copy : Object.assign(copy, { code });
}
