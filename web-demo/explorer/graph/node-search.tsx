// A combobox that finds nodes and scopes by any of their names.

import { useEffect, useRef, useState } from 'preact/hooks';

import { TextInput } from '../../shared/controls.js';
import { plural } from '../../shared/format.js';
import { useTask } from '../../shared/use-task.js';
import type { OpenModel } from '../open-model.js';
import type { Summary } from '../shown-model.js';
import type { Found } from './search.js';

interface NodeSearchProps {
  model: OpenModel;
  /** What was found in an earlier one is gone. */
  summary: Summary;
  onPick(found: Found): void;
}

export function NodeSearch({ model, summary, onPick }: NodeSearchProps) {
  const [query, setQuery] = useState('');
  const [isOpen, setOpen] = useState(false);
  const [active, setActive] = useState(0);
  const list = useRef<HTMLUListElement>(null);
  const { value: found, pending } = useTask(
    () => (query.trim() ? model.call((api) => api.search(query)) : undefined),
    [query, summary],
  );
  const nodes = found?.best ?? [];
  const isShown = isOpen && !!found;
  useEffect(
    () => void list.current?.children[active]?.scrollIntoView({ block: 'nearest' }),
    [active],
  );

  const pick = (node: Found | undefined) => {
    if (!node) return;
    setOpen(false);
    onPick(node);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && nodes.length > 0) {
      event.preventDefault();
      if (isOpen) setActive((active + step + nodes.length) % nodes.length);
      setOpen(true);
    }
    if (event.key === 'Escape') setOpen(false);
    if (event.key !== 'Enter' || !query.trim()) return;
    // A quick typist is ahead of the list.
    if (pending) void model.call((api) => api.search(query)).then(({ best }) => pick(best[0]));
    else pick(nodes[active]);
  };

  return (
    <div class="search">
      <TextInput
        role="combobox"
        aria-label="Find a node"
        aria-controls="found-nodes"
        aria-expanded={isShown}
        aria-activedescendant={isShown ? `found-${active}` : undefined}
        placeholder="Find a name or an op"
        value={query}
        onText={(text) => {
          setQuery(text);
          setActive(0);
          setOpen(true);
        }}
        onFocus={() => setOpen(true)}
        onBlur={() => setOpen(false)}
        onKeyDown={onKeyDown}
      />
      {isShown && (
        <div class="found card" onMouseDown={(event) => event.preventDefault()}>
          <p role="status">{found.count ? plural(found.count, 'result') : 'Nothing matches'}</p>
          <ul id="found-nodes" role="listbox" aria-label="Nodes found" ref={list} tabIndex={-1}>
            {nodes.map((node, index) => (
              <li
                id={`found-${index}`}
                role="option"
                class="entry"
                aria-selected={index === active}
                onClick={() => pick(node)}
              >
                <span class="name">
                  <bdi>{node.name}</bdi>
                </span>
                <small>{node.type}</small>
              </li>
            ))}
          </ul>
        </div>
      )}
    </div>
  );
}
