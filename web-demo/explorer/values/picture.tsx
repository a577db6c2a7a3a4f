// A value that is shaped like pictures, shown as one.

import type { RefObject } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';

import { isColour, pixelsOf, toImageData, type Geometry } from './pixels.js';
import { Stepper, useIndex } from './stepper.js';
import type { Value } from './value.js';

interface CanvasProps {
  label: string;
  image: ImageData;
  canvas?: RefObject<HTMLCanvasElement | null>;
}

// Below this, each pixel is worth seeing.
const MAX_BLOCKY_WIDTH = 128;

export function Canvas({ label, image, ...given }: CanvasProps) {
  const own = useRef<HTMLCanvasElement>(null);
  const { canvas = own } = given;
  const { width, height } = image;
  useLayoutEffect(() => canvas.current!.getContext('2d')!.putImageData(image, 0, 0), [image]);
  return (
    <canvas
      ref={canvas}
      class={width <= MAX_BLOCKY_WIDTH ? 'pixels blocky' : 'pixels'}
      role="img"
      aria-label={label}
      width={width}
      height={height}
    />
  );
}

interface PictureProps extends Pick<CanvasProps, 'canvas'> {
  name: string;
  value: Value;
  geometry: Geometry;
}

export function Picture({ name, value, geometry, canvas }: PictureProps) {
  const { count, width } = geometry;
  const planes = isColour(geometry.channels) ? 1 : geometry.channels;
  const [index, setIndex] = useIndex(count);
  const [channel, setChannel] = useIndex(planes);
  const { image, range } = useMemo(() => {
    const { levels, range } = pixelsOf(value, geometry, index, channel);
    return { image: toImageData(levels, width, range), range };
  }, [value, index, channel]);
  const [black, white] = range.map((level) => Number(level.toPrecision(4)));
  return (
    <>
      <Canvas label={`Picture of ${name}`} image={image} canvas={canvas} />
      <div class="row spread">
        <Stepper text="Row" owner={name} value={index} count={count} onChange={setIndex} />
        <Stepper text="Channel" owner={name} value={channel} count={planes} onChange={setChannel} />
        <small>
          Black is {black} and white is {white}
        </small>
      </div>
    </>
  );
}
