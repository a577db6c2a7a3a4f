// The panel that lists a Keras model's layers.

import { FirstFew } from '../../shared/first-few.js';
import { formatCount, plural } from '../../shared/format.js';
import type { NodeRef } from './describe.js';
import type { LayerSummary } from './layers.js';

const SHOWN_AT_FIRST = 500;

interface LayerListProps {
  layers: LayerSummary[];
  parameters: number;
  onPick(node: NodeRef): void;
}

export function LayerList({ layers, parameters, onPick }: LayerListProps) {
  const renderLayer = ({ name, depth, className, shape, parameters, node }: LayerSummary) => (
    <button
      class="entry layer"
      style={{ '--depth': depth }}
      title={node ? undefined : 'It does nothing at inference'}
      aria-disabled={!node}
      onClick={() => node && onPick(node)}
    >
      <bdi>{name}</bdi>
      <small>{shape}</small>
      <small class="kind">{className}</small>
      <small>{parameters > 0 && formatCount(parameters)}</small>
    </button>
  );
  return (
    <section aria-label="Layers">
      <p class="facts">
        {plural(layers.length, 'layer')} · {plural(parameters, 'parameter')}
      </p>
      <FirstFew items={layers} count={SHOWN_AT_FIRST} noun="layers" render={renderLayer} />
    </section>
  );
}
