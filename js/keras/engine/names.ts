// Layers' names: `dense`, `dense_1` and so on, unless one is given.

const counts = new Map<string, number>();

export function newName(stem: string): string {
  const count = counts.get(stem) ?? 0;
  counts.set(stem, count + 1);
  return count === 0 ? stem : `${stem}_${count}`;
}

/** Keeps later layers, such as a new head for a loaded model, from getting that name too. */
export function reserveName(name: string): string {
  const [, stem, number = 0] = /^(.*?)(?:_(\d{1,9}))?$/s.exec(name)!;
  counts.set(stem, Math.max(counts.get(stem) ?? 0, Number(number) + 1));
  return name;
}
