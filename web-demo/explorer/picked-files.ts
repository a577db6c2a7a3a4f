// Turns what was dropped or picked into a model's source.

import type { Source } from './samples.js';
import { labelsAmong } from './values/label-files.js';

const MODEL_FILE = /\.(pb|pbtxt|txtpb|keras|h5|hdf5|tflite|onnx|zip|tar|t?gz)$|(^|\/)model\.json$/i;

const COMPANION = /(fingerprint|keras_metadata)\.pb$|\.weights\.h5$|label[^/]*\.pbtxt$/;

const topOf = (path: string) => path.split('/')[0];
const isHidden = (path: string) => /(^|\/)(\.|__MACOSX\/)/.test(path);

async function sourceOf(files: [string, File][]): Promise<Source> {
  const shown = files.filter(([path]) => !isHidden(path));
  if (shown.length === 0)
    throw new Error('There are no files in that. Drop a model’s file or folder.');
  const models = shown.filter(([path]) => MODEL_FILE.test(path) && !COMPANION.test(path));
  const tops = new Set((models.length > 0 ? models : shown).map(([path]) => topOf(path)));
  const [name] = tops;
  return {
    name,
    path: tops.size === 1 ? name : '.',
    from: new Map(files),
    candidates: models.map(([path]) => path),
    labels: await labelsAmong(
      shown.map(([, file]) => file),
      models.length === 1 ? models[0][1] : undefined,
    ),
  };
}

/** Says which file loading began with, where others may be models too. */
export function asOpened(source: Source, firstRead: string | undefined): Source {
  const { from, candidates = [] } = source;
  const [path] = (from instanceof Map ? [...from.keys()] : [])
    .filter((each) => each.split('/').at(-1) === firstRead && !isHidden(each))
    .sort((a, b) => a.length - b.length);
  if (!path) return source;
  if (candidates.length < 2) return source.path === '.' ? { ...source, path } : source;
  const hint = `Of your files, this is “${path}”. To see another model, open it by itself.`;
  return { ...source, name: topOf(path), path, hint };
}

export function pickedSource(files: Iterable<File>): Promise<Source> {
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

export async function droppedSource({ items, files }: DataTransfer): Promise<Source> {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (entries.length === 0) return pickedSource(files);
  return sourceOf((await Promise.all(entries.map(filesUnder))).flat());
}

/** The one file that was dropped, unless it is a folder or named like a model. */
export function droppedData({ items, files }: DataTransfer): File | undefined {
  const isOne = files.length === 1 && !items[0]?.webkitGetAsEntry()?.isDirectory;
  return isOne && !MODEL_FILE.test(files[0].name) ? files[0] : undefined;
}
