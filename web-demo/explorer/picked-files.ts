// Turns what was dropped or picked into a model's source.

import type { Source } from './samples.js';

function sourceOf(files: [string, File][]): Source | undefined {
  if (files.length === 0) return undefined;
  const [main] =
    files.find(([path]) => /\.(pb|pbtxt|json|keras|h5|hdf5|tflite)$/.test(path)) ?? files[0];
  return { name: main.split('/')[0], from: new Map(files) };
}

export function pickedSource(files: Iterable<File>): Source | undefined {
  return sourceOf(Array.from(files, (file) => [file.webkitRelativePath || file.name, file]));
}

async function filesUnder(entry: FileSystemEntry): Promise<[string, File][]> {
  if (entry.isFile) {
    const file = await new Promise<File>((...settle) =>
      (entry as FileSystemFileEntry).file(...settle),
    );
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files = [];
  for (;;) {
    // A folder is listed a batch at a time.
    const batch = await new Promise<FileSystemEntry[]>((...settle) =>
      reader.readEntries(...settle),
    );
    if (batch.length === 0) return files;
    files.push(...(await Promise.all(batch.map(filesUnder))).flat());
  }
}

export async function droppedSource({ items, files }: DataTransfer): Promise<Source | undefined> {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (entries.length === 0) return pickedSource(files);
  return sourceOf((await Promise.all(entries.map(filesUnder))).flat());
}
