/** What consumer/exercise.mjs gives. */
export const exercised = (threads) => ({
  words: ['é', 'a'],
  squares: [4, 9],
  keras: [[7]],
  threads,
  isShared: true,
});
