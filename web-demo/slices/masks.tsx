// What a slice compiles to: a column for each entry, and a row for each argument of the op.

import type { SliceSpec } from 'tensorloom';

const VECTORS = ['begin', 'end', 'strides'] as const;
const MASKS = ['beginMask', 'endMask', 'ellipsisMask', 'newAxisMask', 'shrinkAxisMask'] as const;

export function Masks({ slice, spec }: { slice: string; spec: SliceSpec }) {
  const entries = slice.split(',').slice(0, spec.begin.length);
  return (
    <div class="scroller">
      <table class="masks">
        <thead>
          <tr>
            <td />
            {entries.map((entry) => (
              <th scope="col">{entry.trim()}</th>
            ))}
            <th scope="col">value</th>
          </tr>
        </thead>
        <tbody>
          {VECTORS.map((name) => (
            <tr>
              <th scope="row">{name}</th>
              {spec[name].map((value) => (
                <td>{value}</td>
              ))}
              <td />
            </tr>
          ))}
          {MASKS.map((name) => (
            <tr>
              <th scope="row">{name}</th>
              {entries
                .map((_, at) => (spec[name] >> at) & 1)
                .map((bit) => (
                  <td>
                    <span class={bit ? 'bit set' : 'bit'}>{bit}</span>
                  </td>
                ))}
              <td>{spec[name]}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
