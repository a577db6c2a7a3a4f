// Crops boxes out of images at one size. Coordinates follow src/ops/image/crop_ops.cc step by step.

import type { CropCommand } from '../../../generated/gpu-commands.js';
import type { Program, ShaderBuilder } from '../shader.js';
import { locate } from './pixels.js';
import { declareImages, interpolation } from './resize.js';

export function crop(command: CropCommand, s: ShaderBuilder): Program {
  const { imageSizes, cropSizes } = command;
  const type = declareImages(s, command, imageSizes);
  s.input('edge', command.boxes);
  s.input('imageOfBox', command.boxIndices);
  s.declare(interpolation(type));
  s.declare(`
    struct Place { isInside: bool, low: u32, high: u32, fraction: f32 }
    fn placeOf(firstEdge: u32, position: u32, cropSize: u32, size: u32) -> Place {
      let start = edge(firstEdge);
      let end = edge(firstEdge + 2);
      let last = f32(size - 1);
      var at = opaque(opaque(0.5 * opaque(start + end)) * last);
      if (cropSize > 1) {
        let step = opaque(quotientOf(opaque(opaque(end - start) * last), f32(cropSize - 1)));
        at = opaque(opaque(start * last) + opaque(f32(position) * step));
      }
      if (!(isFinite(at) && at >= 0 && at <= last)) { return Place(); }
      ${command.isNearest ? 'at = roundHalfUp(at);' : ''}
      return Place(true, min(u32(at), size - 1), min(u32(ceil(at)), size - 1), at - floor(at));
    }`);
  const across = (row: string) =>
    `interpolate(pixel(source, ${row}, x.low, channel), pixel(source, ${row}, x.high, channel), x.fraction)`;
  return s.forEachItem(`
    let element = id * ${command.width};
    ${locate('element', cropSizes, command.channels)}
    let y = placeOf(image * 4, position0, ${cropSizes[0]}, ${imageSizes[0]});
    let x = placeOf(image * 4 + 1, position1, ${cropSizes[1]}, ${imageSizes[1]});
    let source = u32(imageOfBox(image));
    var value = pixel(source, y.low, x.low, channel);
    if (y.low != y.high || x.low != x.high) {
      value = interpolate(${across('y.low')}, ${across('y.high')}, y.fraction);
    }
    store(element, select(${type}(${command.outside}), value, y.isInside && x.isInside));`);
}
