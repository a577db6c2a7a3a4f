// Adds strokes that are common in print and in Europe, but rare among MNIST's American writers.
import { SIDE } from './mnist.mjs';

const PEN_RADIUS = 1.1;

const isInked = (level) => level > 127;

/** The middle of the ink in each row that has some, from the top down. */
function spineOf(ink) {
  const spine = [];
  for (let y = 0; y < SIDE; y++) {
    const row = ink.subarray(y * SIDE, (y + 1) * SIDE);
    const [first, last] = [row.findIndex(isInked), row.findLastIndex(isInked)];
    if (first >= 0) spine.push([(first + last) / 2, y]);
  }
  return spine;
}

function drawLine(ink, [fromX, fromY], [dx, dy]) {
  for (let at = 0; at < ink.length; at++) {
    const x = (at % SIDE) - fromX;
    const y = Math.floor(at / SIDE) - fromY;
    const along = Math.min(Math.max((x * dx + y * dy) / (dx * dx + dy * dy), 0), 1);
    const distance = Math.sqrt((x - along * dx) ** 2 + (y - along * dy) ** 2);
    ink[at] = Math.max(ink[at], 255 * Math.min(PEN_RADIUS + 0.5 - distance, 1));
  }
}

function drawBar(ink, [x, y], dice) {
  const [reach, rise] = [dice.between(3, 6), dice.around(1)];
  drawLine(ink, [x - reach, y + rise], [2 * reach, -2 * rise]);
}

function drawFlagAndFoot(ink, spine, dice) {
  const [top, bottom] = [spine[1], spine.at(-2)];
  const hasFoot = dice.chance(0.5);
  // With no foot, a level flag would make it a 7.
  const drop = hasFoot ? dice.between(1, 6) : dice.between(3.5, 8);
  const lean = (bottom[0] - top[0]) / (bottom[1] - top[1]);
  drawLine(ink, top, [lean * drop - dice.between(3.5, 6.5), drop]);
  if (hasFoot) drawBar(ink, bottom, dice);
}

function drawCrossbar(ink, spine, dice) {
  drawBar(ink, spine[Math.floor(spine.length * dice.between(0.45, 0.6))], dice);
}

/** Curls a tail over its loop: rightwards and down for a `direction` of 1, left and up for -1. */
function drawHook(ink, [x, y], direction, dice) {
  const reach = Math.max(dice.between(3, 6) - direction * (x - SIDE / 2), 1.5);
  const bend = [x + direction * reach * 0.6, y - direction * dice.between(0, 1)];
  drawLine(ink, [x, y], [bend[0] - x, bend[1] - y]);
  drawLine(ink, bend, [direction * reach * 0.4, direction * dice.between(0.5, 3)]);
}

const FLOURISHES = {
  1: { share: 0.45, draw: drawFlagAndFoot },
  6: { share: 0.35, draw: (ink, spine, dice) => drawHook(ink, spine[1], 1, dice) },
  7: { share: 0.2, draw: drawCrossbar },
  9: { share: 0.35, draw: (ink, spine, dice) => drawHook(ink, spine.at(-2), -1, dice) },
};

/** The ink of an example, which may have gained its digit's flourish. */
export function withFlourishes({ digit, ink }, dice) {
  const flourish = FLOURISHES[digit];
  if (!flourish || !dice.chance(flourish.share)) return ink;
  const copy = Uint8Array.from(ink);
  flourish.draw(copy, spineOf(ink), dice);
  return copy;
}

/** Nines with a round tail, which are half of the sixes upside down. */
export function roundNines(examples) {
  return examples
    .filter(({ digit }, index) => digit === 6 && index % 2 === 0)
    .map(({ ink }) => ({ digit: 9, ink: ink.toReversed() }));
}
