// Changes text formats a token or a value at a time.

const NUMBERS = [0, 1, 2, -1, -2, 0.5, 255, 2 ** 20, 2 ** 31, 2 ** 32, 2 ** 53, 2 ** 63, 1e300];
const NAMES = [
  '',
  '^',
  ':',
  'x:9',
  '../x',
  '__proto__',
  'constructor',
  'string',
  'float16',
  'bool',
];
const VALUES = [null, true, [], {}, [null], [[]], ...NUMBERS, ...NAMES];
const TOKENS = [...'{}[]<>:,"\'#\\-', 'nan', '"\\777"', ...NUMBERS, ...NAMES.map((n) => `"${n}"`)];

export class Dice {
  #state;

  constructor(seed) {
    this.#state = seed;
  }

  below(limit) {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * limit);
  }

  pick(items) {
    return items[this.below(items.length)];
  }
}

export function mutateText(text, dice) {
  const tokens = text.match(/"[^"\n]*"|[\w.+-]+|\s+|./gs) ?? [''];
  const at = dice.below(tokens.length);
  const kindOf = (token) => token.slice(0, 1).replace(/\d/, '0').replace(/[a-z]/, 'a');
  const alike = [...tokens, ...TOKENS.map(String)].filter((t) => kindOf(t) === kindOf(tokens[at]));
  const choice = dice.below(10);
  if (choice === 0) tokens.splice(at, dice.below(2) ? dice.below(20) : Infinity);
  else if (choice === 1)
    tokens[at] = tokens
      .slice(at, at + dice.below(8))
      .join('')
      .repeat(5000);
  else tokens[at] = dice.pick(choice < 4 ? TOKENS : alike);
  return tokens.join('').slice(0, 100_000);
}

function* propertiesOf(holder) {
  for (const [key, value] of Object.entries(holder)) {
    yield [holder, key];
    if (typeof value === 'object' && value !== null) yield* propertiesOf(value);
  }
}

export function mutateJson(text, dice) {
  let properties, json;
  try {
    properties = [...propertiesOf((json = JSON.parse(text)))];
  } catch {
    return mutateText(text, dice);
  }
  if (properties.length === 0) return text;
  const [holder, key] = dice.pick(properties);
  const [other, otherKey] = dice.pick(properties.filter(([, k]) => k === key || !dice.below(30)));
  const choice = dice.below(5);
  const value = choice < 2 ? other[otherKey] : choice < 4 ? dice.pick(VALUES) : undefined;
  holder[key] = structuredClone(value);
  return JSON.stringify(json);
}
