// The trained vectors, as a SavedModel to download.

import { useState } from 'preact/hooks';

import { Card, Code, Problem } from '../shared/controls.js';
import { trainer } from './link.js';
import type { Source } from './worker.js';

const FOLDER = 'word_vectors';

const pythonFor = (word: string) => `model = tf.saved_model.load("${FOLDER}")
look_up = model.signatures["serving_default"]
look_up(words=tf.constant([${JSON.stringify(word)}]))["vectors"]`;

async function download(source: Source): Promise<void> {
  const url = URL.createObjectURL(await trainer.call((api) => api.saveAsZip(source, FOLDER)));
  Object.assign(document.createElement('a'), { href: url, download: `${FOLDER}.zip` }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

export function Download({ source, word }: { source: Source; word: string }) {
  const [error, setError] = useState<Error>();
  const save = () => {
    setError(undefined);
    download(source).catch(setError);
  };
  return (
    <Card title="Take it to TensorFlow" note="SavedModel">
      <div class="download">
        <Code label="Python" text={pythonFor(word)} />
        <button onClick={save}>Download {FOLDER}.zip</button>
      </div>
      <Problem error={error} />
    </Card>
  );
}
