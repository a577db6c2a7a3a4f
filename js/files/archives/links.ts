// Follows an archive's symbolic links to its own files.

import { requireFewMembers } from './checks.js';

const PART_OF_MODEL = /(^|\/)(variables|assets)$/;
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

function byFolder(files: ReadonlyMap<string, Uint8Array>) {
  const folders = new Map<string, [string, Uint8Array][]>();
  for (const [path, bytes] of files) {
    const at = path.lastIndexOf('/');
    const folder = path.slice(0, Math.max(at, 0));
    if (!folders.has(folder)) folders.set(folder, []);
    folders.get(folder)!.push([path.slice(at + 1), bytes]);
  }
  return folders;
}

/**
 * The files, also under the names of the links to them. A link to a folder counts only as a part of a
 * model, since one such as `latest` would make a second model.
 */
export function withLinks(
  files: ReadonlyMap<string, Uint8Array>,
  targets: ReadonlyMap<string, string>,
): Map<string, Uint8Array> {
  const destinations = new Map(
    Array.from(targets, ([link, target]) => [link, destinationOf(link, target)]),
  );
  const endOf = (link: string) => {
    let name: string | undefined = link;
    for (let hops = 0; name && destinations.has(name); hops++)
      name = hops < MAX_HOPS ? destinations.get(name) : undefined;
    return name;
  };
  const ends = Array.from(destinations.keys(), (link) => [link, endOf(link)] as const);
  const all = new Map(files);
  for (const [link, end] of ends) if (end && files.has(end)) all.set(link, files.get(end)!);
  const folders = byFolder(all);
  for (const [link, end] of ends) {
    if (end === undefined || !PART_OF_MODEL.test(link)) continue;
    for (const [name, bytes] of folders.get(end) ?? []) all.set(`${link}/${name}`, bytes);
    requireFewMembers(all.size);
  }
  return all;
}
