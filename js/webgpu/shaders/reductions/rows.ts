// A tree with reductions along its rows, such as a softmax or a layer normalization. A team takes a
// row. If that is short it stays in registers, and otherwise each reduction sweeps it again.

import type { RowsCommand } from '../../../generated/gpu-commands.js';
import { loadOperands } from '../expression.js';
import { LANES, type Program, type ShaderBuilder, type Width } from '../shader.js';
import { asIfStored, declareTerm } from '../terms.js';
import { findReducer } from './reducers.js';
import { isReduction, RowTerms } from './row-terms.js';
import { combining, joinTeam, teamTotal, type Teams } from './teams.js';

class RowShader {
  readonly #values: RowTerms;
  readonly #operands: ReturnType<typeof loadOperands>;
  readonly #lanes: number[];
  readonly #teams: Teams;
  // The values that are in scope.
  readonly #known = new Set<number>();

  constructor(
    private readonly command: RowsCommand,
    private readonly s: ShaderBuilder,
  ) {
    this.#values = new RowTerms(command.tree);
    this.#operands = loadOperands(s, 'operand', command.tree);
    this.#lanes = LANES.slice(0, command.tree.width);
    this.#teams = { size: command.teamSize, areInterleaved: false };
  }

  write(): Program | undefined {
    const { command, s } = this;
    const { terms, dtypes, isPerRow } = this.#values;
    const statements = [];
    for (const [value, term] of terms.entries()) {
      if (term && isReduction(term)) {
        statements.push(this.#reduce(value));
        continue;
      }
      if (term && term.op !== '_Column' && !declareTerm(s, `term${value}`, term, dtypes)) return;
      if (isPerRow[value]) statements.push(this.#define(value));
    }
    // A lane that is past the end reads what another does, since it must reach the barriers.
    const loadOnce = `
      let column = min(member * ${this.#lanes.length}, columns - ${this.#lanes.length});
      let index = row * columns + column;
      ${this.#operands.statements}`;
    return s.forEachWorkgroup(`
      ${joinTeam(this.#teams)}
      let columns = ${command.columns};
      let row = min(team, ${command.rows} - 1);
      ${command.isShort ? loadOnce : ''}
      ${statements.join('\n')}
      ${this.#store()}`);
  }

  #name(value: number, lane: number): string {
    return this.#values.isPerRow[value] ? `v${value}` : `v${value}_${lane}`;
  }

  #define(value: number): string {
    const term = this.#values.terms[value];
    const inLane = (lane: number) => {
      if (!term) return this.#operands.inLane(lane)[value];
      if (term.op === '_Column') return `i32(column + ${lane})`;
      return `term${value}(${term.operands.map((each) => this.#name(each, lane)).join(', ')})`;
    };
    const lanes = this.#values.isPerRow[value] ? [0] : this.#lanes;
    return lanes.map((lane) => `let ${this.#name(value, lane)} = ${inLane(lane)};`).join('\n');
  }

  /** Runs `body` for a lane's share of the columns before `end`, with the `wanted` values. */
  #sweep(wanted: number[], end: string, body: string): string {
    const { isShort, rows, teamSize } = this.command;
    const width = this.#lanes.length;
    const missing = this.#values.varyingFor(wanted).filter((value) => !this.#known.has(value));
    const definitions = missing.map((value) => this.#define(value)).join('\n');
    if (isShort) {
      missing.forEach((value) => this.#known.add(value));
      return `${definitions} if (team < ${rows} && member * ${width} < ${end}) { ${body} }`;
    }
    return `
      for (var column = member * ${width}; team < ${rows} && column < ${end}; column += ${teamSize * width}) {
        let index = row * columns + column;
        ${this.#operands.statements}
        ${definitions}
        ${body}
      }`;
  }

  #reduce(value: number): string {
    const { op, operands, dtype } = this.#values.terms[value]!;
    const reducer = findReducer(op, dtype)!;
    const { type } = reducer;
    const [combine, part] = [`combine${op}`, `part${value}`];
    const fold = combining(this.s, combine, type, reducer.combined);
    const own = fold(this.#lanes.map((lane) => this.#name(operands[0], lane)));
    const total = teamTotal(this.s, `share${value}`, this.#teams, { type, combine, value: part });
    return `
      var ${part} = ${reducer.start};
      ${this.#sweep(operands, 'columns', `${part} = ${fold([part, own])};`)}
      let v${value} = ${asIfStored(reducer.finish(total, 'columns'), dtype)};`;
  }

  #store(): string {
    const { result, summary, summarized, summaryStride, summaryLength } = this.command;
    const { dtypes, numbers, terms } = this.#values;
    const values = summarized.map((value) => numbers[value]);
    const statements = [];
    if (summary.length > 0) {
      this.s.output('summarize', { ...summary[0], element: dtypes[values[0]] });
      const hasRows = terms.some((term) => term && isReduction(term));
      const store = (lane: number, place: string) =>
        values
          .map(
            (value, i) =>
              `summarize(${i} * ${summaryLength} + ${place}, ${this.#name(value, lane)});`,
          )
          .join('\n');
      const inLane = (lane: number) =>
        `if ((index + ${lane}) % ${summaryStride} == 0) { ${store(lane, `(index + ${lane}) / ${summaryStride}`)} }`;
      const ifInRange = (lane: number) =>
        `if (index + ${lane} < ${summaryLength} * ${summaryStride}) { ${inLane(lane)} }`;
      statements.push(
        hasRows ? `if (column == 0) { ${store(0, 'row')} }` : this.#lanes.map(ifInRange).join('\n'),
      );
    }
    if (result.length === 0) return this.#sweep(values, '1', statements.join('\n'));
    const last = numbers.at(-1)!;
    const width = this.#lanes.length as Width;
    this.s.output('store', { ...result[0], element: dtypes[last] }, width);
    const elements = this.#lanes.map((lane) => this.#name(last, lane)).join(', ');
    statements.push(`store(index, ${width === 1 ? elements : `vec4(${elements})`});`);
    return this.#sweep([last, ...values], 'columns', statements.join('\n'));
  }
}

export function rows(command: RowsCommand, s: ShaderBuilder): Program | undefined {
  return new RowShader(command, s).write();
}
