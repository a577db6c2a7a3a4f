const x = tl.tensor([1, 2]);
const rows = [
  [1, 2],
  [3, 4],
];
let state = tl.zeros([2, 2]);
