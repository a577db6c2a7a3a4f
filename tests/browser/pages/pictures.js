// What tests/browser/pictures.test.mjs runs in a page. Pixels go back as `{ shape, data }`.
import * as tl from 'tensorloom';

const plain = (pixels) => ({ shape: pixels.shape, data: [...pixels.data()] });
const toBytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
const next = (target, event) => new Promise((resolve) => target.addEventListener(event, resolve));

function outcome(action) {
  try {
    return plain(action());
  } catch ({ name, code, message }) {
    return `${name} ${code}: ${message}`;
  }
}

async function imageAt(src, properties) {
  const image = Object.assign(new Image(), properties, { src });
  await image.decode();
  return image;
}

const imageOf = (bytes) => imageAt(URL.createObjectURL(new Blob([bytes])), { width: 5, height: 5 });

async function inWorker(bitmap) {
  const script = `import * as tl from '${location.origin}/dist/index.browser.js';
    onmessage = async ({ data }) => {
      await tl.init();
      postMessage((${plain})(tl.image.fromPixels(data)));
    };`;
  const url = URL.createObjectURL(new Blob([script], { type: 'text/javascript' }));
  const worker = new Worker(url, { type: 'module' });
  worker.postMessage(bitmap);
  return (await next(worker, 'message')).data;
}

export async function readEachSource(base64) {
  const decoded = plain(await tl.image.decode(toBytes(base64)));
  const img = await imageOf(toBytes(base64));
  const [height, width] = decoded.shape;
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  const offscreen = new OffscreenCanvas(width, height);
  const stream = canvas.captureStream();
  for (const each of [canvas, offscreen]) each.getContext('2d').drawImage(img, 0, 0);
  const video = Object.assign(document.createElement('video'), { muted: true, width: 5 });
  video.srcObject = stream;
  await video.play();
  const sources = {
    img,
    canvas,
    offscreen,
    video,
    bitmap: await createImageBitmap(img),
    data: canvas.getContext('2d').getImageData(0, 0, width, height),
    frame: new VideoFrame(canvas, { timestamp: 0 }),
  };
  const read = { worker: await inWorker(sources.bitmap) };
  for (const [name, source] of Object.entries(sources))
    read[name] = outcome(() => tl.image.fromPixels(source));
  const clear = new OffscreenCanvas(width, height);
  clear.getContext('2d');
  return { decoded, read, clear: outcome(() => tl.image.fromPixels(clear, { channels: 4 })) };
}

export async function readBothWays(base64) {
  const decoded = await tl.image.decode(toBytes(base64), { dctMethod: 'INTEGER_ACCURATE' });
  return [decoded, tl.image.fromPixels(await imageOf(toBytes(base64)))].map(plain);
}

export async function readBadSources(path, otherOrigin) {
  await tl.init();
  const read = (source) => outcome(() => tl.image.fromPixels(source));
  const [own, foreign] = [await imageAt(path), await imageAt(new URL(path, otherOrigin))];
  const broken = Object.assign(new Image(), { src: 'absent.png' });
  await next(broken, 'error');
  const closed = await createImageBitmap(own);
  closed.close();
  return {
    loading: read(Object.assign(new Image(), { src: `${path}?again` })),
    broken: read(broken),
    video: read(document.createElement('video')),
    closed: read(closed),
    huge: read(new OffscreenCanvas(20000, 20000)),
    long: read(new OffscreenCanvas(100000, 1)),
    other: read({ width: 1, height: 1 }),
    foreign: read(foreign),
    afterwards: read(own).shape,
  };
}

export async function decodeInOp(base64) {
  await tl.init();
  const contents = tl.Tensor.fromBytes([toBytes(base64)], { dtype: 'string', shape: [] });
  return outcome(() => tl.rawOps.DecodeJpeg({ contents }));
}

export async function runModel(path, base64) {
  const model = await tl.loadModel(path);
  const files = tl.Tensor.fromBytes([toBytes(base64)], { dtype: 'string' });
  return outcome(() => model.run({ files })['Identity:0']);
}
