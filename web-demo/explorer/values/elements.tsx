// All the elements of a value, a page at a time.

import { useMemo } from 'preact/hooks';

import { Code } from '../../shared/controls.js';
import { Action, download } from '../../shared/files.js';
import { plural } from '../../shared/format.js';
import { printElements, printPosition, textOf } from './print.js';
import { Stepper, useIndex } from './stepper.js';
import { sizeOf, type Value } from './value.js';

const NUMBERS_PER_PAGE = 2000;
const STRINGS_PER_PAGE = 100;

interface PageProps {
  name: string;
  value: Value;
  start: number;
  end: number;
}

function Numbers({ name, value, start, end }: PageProps) {
  const printed = () => <Code label={name} text={printElements(value, start, end)} />;
  return useMemo(printed, [name, value, start]);
}

function Strings({ name, value, start, end }: PageProps) {
  const renderString = (bytes: Uint8Array, offset: number) => {
    const position = printPosition(value.shape, start + offset);
    const text = textOf(bytes);
    const save = () => download(new File([bytes.slice()], `string-${start + offset}.bin`));
    return (
      <li>
        {value.shape.length > 0 && <small>{position}</small>}
        {text === undefined ? (
          <Action
            text={`${plural(bytes.length, 'byte')}, not text`}
            label={`Download the bytes of ${name} ${position}`}
            act={save}
          />
        ) : (
          <bdi>{text}</bdi>
        )}
      </li>
    );
  };
  return (
    <ul class="strings" aria-label={name} tabIndex={0}>
      {(value.data as Uint8Array[]).slice(start, end).map(renderString)}
    </ul>
  );
}

export function Elements({ name, value }: { name: string; value: Value }) {
  const size = sizeOf(value.shape);
  const isText = value.dtype === 'string' && size > 0;
  const perPage = isText ? STRINGS_PER_PAGE : NUMBERS_PER_PAGE;
  const pages = Math.ceil(size / perPage);
  const [page, setPage] = useIndex(pages);
  const [start, end] = [page * perPage, Math.min(size, (page + 1) * perPage)];
  const Page = isText ? Strings : Numbers;
  return (
    <>
      <Page name={name} value={value} start={start} end={end} />
      {pages > 1 && (
        <div class="row spread">
          <Stepper
            text="Page"
            owner={name}
            value={page}
            count={pages}
            from={1}
            onChange={setPage}
          />
          <small>
            {printPosition(value.shape, start)} to {printPosition(value.shape, end - 1)}
          </small>
        </div>
      )}
    </>
  );
}
