// The panel that lists a Keras model's layers.

import { useLayoutEffect, useRef } from 'preact/hooks';

import { FirstFew } from '../../shared/first-few.js';
import { formatCount, plural } from '../../shared/format.js';
import type { NodeRef } from './describe.js';
import type { LayerSummary } from './layers.js';

const SHOWN_AT_FIRST = 500;

interface LayerListProps {
  layers: LayerSummary[];
  parameters: number;
  selected?: NodeRef;
  onPick(node: NodeRef): void;
}

export function LayerList({ layers, parameters, selected, onPick }: LayerListProps) {
  const list = useRef<HTMLElement>(null);
  // Coming back from a layer, the visitor goes on from there.
  useLayoutEffect(
    () =>
      void list.current!.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'nearest' }),
    [],
  );
  const renderLayer = ({ name, depth, className, shape, parameters, node }: LayerSummary) => (
    <button
      class="entry layer"
      style={{ '--depth': depth }}
      title={node ? undefined : 'It does nothing at inference'}
      aria-disabled={!node}
      aria-current={!!node && node.id === selected?.id}
      onClick={() => node && onPick(node)}
    >
      <bdi>{name}</bdi>
      <small>{shape}</small>
      <small class="kind">{className}</small>
      <small>{parameters > 0 && formatCount(parameters)}</small>
    </button>
  );
  return (
    <section aria-label="Layers" ref={list}>
      <p class="facts">
        {plural(layers.length, 'layer')} · {plural(parameters, 'parameter')}
      </p>
      <FirstFew items={layers} count={SHOWN_AT_FIRST} noun="layers" render={renderLayer} />
    </section>
  );
}
