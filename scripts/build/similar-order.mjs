// Orders byte strings so that each resembles those just before it, which is where gzip finds its
// matches. Likeness is measured in shared phrases: runs of a few bytes.

const PHRASE_BYTES = 8;
// A phrase that more strings have is in any window anyway.
const MOST_USERS = 200;
// Half of gzip's 32 KB, so that the end of a long string still reaches its matches.
const WINDOW_BYTES = 16_000;
// Keeps a string with only a phrase or two in common from looking like a perfect match.
const BASE_WEIGHT = 3;

/** A small integer. A collision only makes the order a little worse. */
function hashAt(bytes, start) {
  let hash = 0;
  for (let i = start; i < start + PHRASE_BYTES; i++) {
    hash = (Math.imul(hash ^ bytes[i], 0x9e3779b1) + (hash >>> 15)) | 0;
  }
  return hash >> 2;
}

/** For each string, the phrases that it shares with a few others. A rarer one weighs more. */
function sharedPhrases(strings) {
  const usersByHash = new Map();
  strings.forEach((bytes, index) => {
    for (let start = 0; start + PHRASE_BYTES <= bytes.length; start++) {
      const hash = hashAt(bytes, start);
      const users = usersByHash.get(hash);
      if (!users) usersByHash.set(hash, [index]);
      else if (users.at(-1) !== index) users.push(index);
    }
  });
  const phrasesOf = strings.map(() => []);
  for (const users of usersByHash.values()) {
    if (users.length === 1 || users.length > MOST_USERS) continue;
    const phrase = { users, weight: 1 / users.length, timesInWindow: 0 };
    for (const user of users) phrasesOf[user].push(phrase);
  }
  return phrasesOf;
}

/** Returns the indices of `strings`. Each is the one with most of its phrases in the window. */
export function similarOrder(strings) {
  const phrasesOf = sharedPhrases(strings);
  const totals = phrasesOf.map((all) => all.reduce((sum, { weight }) => sum + weight, BASE_WEIGHT));
  const shares = new Float64Array(strings.length);
  let windowBytes = 0;

  /** `change` is 1 as a string enters the window, and -1 as it leaves. */
  function slide(index, change) {
    windowBytes += change * strings[index].length;
    for (const phrase of phrasesOf[index]) {
      const wasInWindow = phrase.timesInWindow > 0;
      phrase.timesInWindow += change;
      if (wasInWindow === phrase.timesInWindow > 0) continue;
      for (const user of phrase.users) shares[user] += (change * phrase.weight) / totals[user];
    }
  }

  const order = [];
  let oldest = 0;
  while (order.length < strings.length) {
    const next = shares.reduce((best, share, i) => (share > shares[best] ? i : best), 0);
    shares[next] = -Infinity;
    order.push(next);
    slide(next, 1);
    while (windowBytes > WINDOW_BYTES && oldest < order.length - 1) slide(order[oldest++], -1);
  }
  return order;
}
