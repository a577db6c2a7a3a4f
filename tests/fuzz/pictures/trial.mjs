// Decodes each file that the parent process sends in several ways, and answers with what went wrong.
import * as tl from 'tensorloom';

const ops = tl.rawOps;

const WAYS = [
  (file) => tl.image.decode(file, { channels: [0, 1, 3, 4][file.length % 4] }),
  (file, contents) => ops.DecodeImage({ contents, dtype: 'uint16', channels: file.length % 2 }),
  (file, contents) =>
    ops.DecodeJpeg({ contents, ratio: 1 << (file.length % 4), try_recover_truncated: true }),
  (file, contents) =>
    ops.DecodeAndCropJpeg({
      contents,
      crop_window: [file.length % 29, file.length % 23, 5, 7],
      acceptable_fraction: 0,
      try_recover_truncated: file.length % 2 === 0,
    }),
  (_, contents) => ops.ExtractJpegShape({ contents }),
];

async function trial(file) {
  const contents = tl.Tensor.fromBytes([file], { dtype: 'string', shape: [] });
  let outcome = 'refused';
  for (const way of WAYS) {
    try {
      (await way(file, contents)).dispose();
      if (way === WAYS[0]) outcome = 'decoded';
    } catch (error) {
      if (!(error instanceof tl.OpError) || error.code === 'INTERNAL')
        return { problem: String(error.cause?.stack ?? error.stack) };
    }
  }
  contents.dispose();
  return { outcome };
}

const ready = tl.init({ threads: 1 });
process.on('message', (file) => ready.then(async () => process.send(await trial(file))));
