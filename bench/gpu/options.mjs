// The command line, and how much of the work a software adapter is spared.
import { parseArgs } from 'node:util';

import { positiveInteger } from '../lib/options.mjs';
import { isSoftware } from './navigator.mjs';

const { values, positionals } = parseArgs({
  options: {
    rounds: { type: 'string' },
    full: { type: 'boolean' },
    'all-ways': { type: 'boolean' },
  },
  allowPositionals: true,
});

export const filters = positionals.map((filter) => filter.toLowerCase());
export const isReduced = isSoftware && !values.full;
export const hasAllWays = !isReduced || values['all-ways'];

export const sized = (full, reduced) => (isReduced ? reduced : full);

export const rounds = values.rounds ? positiveInteger(values.rounds, 'rounds') : sized(21, 0);
