// Follows an archive's symbolic links to its own files.

// As in Linux, which ends a circle of links this way.
const MAX_HOPS = 40;

/** The name that a link leads to, unless that is outside the archive. */
function destinationOf(link: string, target: string): string | undefined {
  if (target.startsWith('/')) return undefined;
  const parts = link.split('/').slice(0, -1);
  for (const part of target.split('/')) {
    if (part === '..') {
      if (parts.pop() === undefined) return undefined;
    } else if (part !== '' && part !== '.') parts.push(part);
  }
  return parts.join('/');
}

/**
 * The files, also under the names of the links to them. A link to a folder is left out, since one
 * such as `latest` would make a second model.
 */
export function withLinks(
  files: ReadonlyMap<string, Uint8Array>,
  targets: ReadonlyMap<string, string>,
): Map<string, Uint8Array> {
  const destinations = new Map(
    Array.from(targets, ([link, target]) => [link, destinationOf(link, target)]),
  );
  const all = new Map(files);
  for (const link of destinations.keys()) {
    let name: string | undefined = link;
    for (let hops = 0; name && !files.has(name) && hops < MAX_HOPS; hops++)
      name = destinations.get(name);
    const bytes = name && files.get(name);
    if (bytes) all.set(link, bytes);
  }
  return all;
}
