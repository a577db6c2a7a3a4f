const x = tl.tensor([1, 2]);
const rows = [
  [1, 2],
  [3, 4],
];
const frames = [x, x];
let total = 0;
