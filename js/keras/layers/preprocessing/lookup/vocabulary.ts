// The tokens of a lookup layer in the order of their indices, and the rules that they must keep.

import { invalidArgument } from '../../../../base/errors.js';
import type { TokenCounts } from './token-counts.js';
import { describeToken, type Token } from './tokens.js';

export interface VocabularyRules {
  /** Those that come first: the mask token if it has an index, and one for each OOV bucket. */
  special: readonly (Token | null)[];
  maskToken: Token | null;
  oovToken: Token | null;
  maxTokens: number | null;
  invert: boolean;
  isWeighted: boolean;
}

export interface Vocabulary {
  /** Without the special ones. */
  readonly tokens: readonly Token[];
  /** For tf-idf, one for each token, the special ones included. */
  readonly idfWeights?: readonly number[];
}

/** The special tokens get the mean of the others' weights. */
function withSpecialWeights(weights: readonly number[], { special }: VocabularyRules): number[] {
  const mean = weights.reduce((sum, weight) => sum + weight, 0) / weights.length;
  return [...special.map(() => mean), ...weights].map(Math.fround);
}

function checkTokens(tokens: readonly (Token | null)[], rules: VocabularyRules): void {
  const seen = new Set<Token | null>();
  for (const token of tokens) {
    if (token === null) throw invalidArgument('The vocabulary has null among its tokens');
    if (seen.has(token)) throw invalidArgument(`The vocabulary has ${describeToken(token)} twice`);
    seen.add(token);
  }
  const reserved = { mask: rules.maskToken, OOV: rules.invert ? rules.oovToken : null };
  for (const [role, token] of Object.entries(reserved)) {
    if (!seen.has(token)) continue;
    throw invalidArgument(
      `The vocabulary has the ${role} token ${describeToken(token!)}. ` +
        'Leave the special tokens out, or put them all first',
    );
  }
  const size = rules.special.length + tokens.length;
  if (size > (rules.maxTokens ?? Infinity)) {
    throw invalidArgument(
      `The vocabulary has ${size} tokens with the special ones, but maxTokens is ${rules.maxTokens}`,
    );
  }
}

/** `given` may start with the special tokens. `weights` has one for each of `given`. */
export function vocabularyOf(
  given: readonly (Token | null)[],
  weights: readonly number[] | undefined,
  rules: VocabularyRules,
): Vocabulary {
  const hasSpecial = rules.special.every((token, index) => token === given[index]);
  const tokens = given.slice(hasSpecial ? rules.special.length : 0) as Token[];
  checkTokens(tokens, rules);
  if (!rules.isWeighted) {
    if (!weights) return { tokens };
    throw invalidArgument("idfWeights needs the outputMode 'tf_idf'");
  }
  if (weights?.length !== given.length || weights.some((each) => typeof each !== 'number')) {
    throw invalidArgument(`idfWeights must be ${given.length} numbers, one for each token`);
  }
  return { tokens, idfWeights: hasSpecial ? [...weights] : withSpecialWeights(weights, rules) };
}

export function learnVocabulary(counts: TokenCounts, rules: VocabularyRules): Vocabulary {
  const tokens = counts.ranked
    .filter((token) => token !== rules.maskToken && token !== rules.oovToken)
    .slice(0, Math.max((rules.maxTokens ?? Infinity) - rules.special.length, 0));
  if (tokens.length === 0) throw invalidArgument('adapt() found no token for the vocabulary');
  if (!rules.isWeighted) return { tokens };
  const weights = tokens.map((token) => counts.inverseDocumentFrequency(token));
  return { tokens, idfWeights: withSpecialWeights(weights, rules) };
}
