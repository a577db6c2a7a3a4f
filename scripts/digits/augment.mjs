// Turns one of MNIST's centred digits into what a visitor might draw or photograph.
import { withFlourishes } from './flourishes.mjs';
import { AREA, SIDE } from './mnist.mjs';

const MIDDLE = (SIDE - 1) / 2;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Gives each pixel `combine` of itself and its two neighbours, along the rows and then down. */
function filtered(image, combine) {
  for (const step of [1, SIDE]) {
    const next = new Float32Array(AREA);
    for (let at = step; at < AREA - step; at++)
      next[at] = combine(image[at - step], image[at], image[at + step]);
    image = next;
  }
  return image;
}

/** 1 along the middle of each stroke, thick or thin, so that cutting at any level breaks none. */
function ridgesOf(ink) {
  const blurred = filtered(Float32Array.from(ink), (a, b, c) => (a + b + c) / 3);
  const peaks = filtered(blurred, Math.max);
  return blurred.map((level, at) => level / Math.max(peaks[at], 100));
}

function interpolate(image, x, y) {
  if (x < 0 || y < 0 || x >= SIDE - 1 || y >= SIDE - 1) return 0;
  const at = (y | 0) * SIDE + (x | 0);
  const across = x - (x | 0);
  const upper = image[at] + across * (image[at + 1] - image[at]);
  const lower = image[at + SIDE] + across * (image[at + SIDE + 1] - image[at + SIDE]);
  return upper + (y - (y | 0)) * (lower - upper);
}

/** A shift that keeps the ink in the picture, along the axis that is `byX * x + byY * y`. */
function chooseShift(ink, byX, byY, dice) {
  let [low, high] = [Infinity, -Infinity];
  for (let at = 0; at < AREA; at++) {
    if (ink[at] < 128) continue;
    const place = byX * ((at % SIDE) - MIDDLE) + byY * (Math.floor(at / SIDE) - MIDDLE);
    low = Math.min(low, place);
    high = Math.max(high, place);
  }
  const room = Math.max(MIDDLE - (high - low) / 2, 0.5);
  return dice.between(-room, room) * dice.between(0.6, 1) - (low + high) / 2;
}

/** The share of each pixel that the digit covers, in a new pose and with another pen. */
function redraw(ink, dice) {
  const height = dice.between(0.55, 1.4);
  const width = Math.min(height * Math.exp(dice.around(0.4)), 1.6);
  // MNIST leans to the right, and print does not.
  const [angle, shear] = [dice.around(0.3), 0.08 + dice.around(0.35)];
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const [a, b] = [width * cos, width * (shear * cos - sin)];
  const [c, d] = [height * sin, height * (shear * sin + cos)];
  const determinant = a * d - b * c;
  const left = MIDDLE + chooseShift(ink, a, b, dice);
  const top = MIDDLE + chooseShift(ink, c, d, dice);

  const ridges = ridgesOf(ink);
  // A pen is no wider for a larger digit.
  const edge = clamp(0.25 + 0.4 * height + dice.around(0.35), 0.3, 0.88);
  const coverage = new Float32Array(AREA);
  // Four samples to a pixel, since the demo shrinks by averaging.
  for (let row = 0; row < 2 * SIDE; row++) {
    for (let column = 0; column < 2 * SIDE; column++) {
      const x = (column / 2 - 0.25 - left) / determinant;
      const y = (row / 2 - 0.25 - top) / determinant;
      const level = interpolate(ridges, MIDDLE + d * x - b * y, MIDDLE + a * y - c * x);
      coverage[(row >> 1) * SIDE + (column >> 1)] += clamp(0.5 + 6 * (level - edge), 0, 1) / 4;
    }
  }
  return coverage;
}

/** Grey levels as in a photograph: dull paper, faint ink, uneven light and grain. */
function photograph(coverage, dice) {
  const paper = dice.between(130, 255);
  const contrast = paper * dice.between(0.3, 1);
  const [slopeX, slopeY] = [dice.around(0.015), dice.around(0.015)];
  const grain = contrast * dice.between(0, 0.1);
  return coverage.map((share, at) => {
    const light = 1 + slopeX * ((at % SIDE) - MIDDLE) + slopeY * (Math.floor(at / SIDE) - MIDDLE);
    return clamp(light * (paper - contrast * share) + dice.around(grain), 0, 255);
  });
}

/** Grey levels from 0 to 255, mostly dark on light. */
export function augment(example, dice) {
  const coverage = redraw(withFlourishes(example, dice), dice);
  const picture = dice.chance(0.5)
    ? photograph(coverage, dice)
    : coverage.map((share) => 255 * (1 - share));
  return dice.chance(0.25) ? picture.map((level) => 255 - level) : picture;
}
