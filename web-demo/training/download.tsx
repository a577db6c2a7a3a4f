// The trained vectors, as a SavedModel to download.

import { useState } from 'preact/hooks';

import { Card, Code, Problem } from '../shared/controls.js';
import { download } from '../shared/files.js';
import { trainer } from './link.js';
import type { Source } from './worker.js';

const FOLDER = 'word_vectors';

const pythonFor = (word: string) => `model = tf.saved_model.load("${FOLDER}")
look_up = model.signatures["serving_default"]
look_up(words=tf.constant([${JSON.stringify(word)}]))["vectors"]`;

export function Download({ source, word }: { source: Source; word: string }) {
  const [error, setError] = useState<Error>();
  const save = () => {
    setError(undefined);
    trainer
      .call((api) => api.saveAsZip(source, FOLDER))
      .then(download)
      .catch(setError);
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
