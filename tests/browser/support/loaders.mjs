// Tells which formats' loaders a page has fetched, however a bundler has named and minified them.

// A message that only that loader has.
const MARKS = {
  SavedModel: 'The SavedModel has no graph',
  GraphDef: 'it has no nodes',
  'TensorFlow.js': 'The weightsManifest must be an array',
};

/** Starts to watch, and returns what gives the formats so far. */
export function watchLoaders(page) {
  const scripts = [];
  page.on('response', (response) => {
    if (response.request().resourceType() === 'script') scripts.push(response.text());
  });
  return async () => {
    const code = (await Promise.all(scripts)).join('\n');
    return Object.keys(MARKS).filter((format) => code.includes(MARKS[format]));
  };
}
