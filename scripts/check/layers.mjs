// The rule that a folder of src/ includes only from itself and the folders before it.

const LAYERS = [
  'base',
  'tensor',
  'compute',
  'gpu',
  'framework',
  'graph',
  'autodiff',
  'ops',
  'runtime',
  'formats',
  'client',
];

function includeProblem(layer, header, isQuoted) {
  const [folder] = header.split('/');
  if (/^emscripten\/(bind|val)\.h$/.test(header)) return 'JavaScript bindings belong in bindings/';
  if (!isQuoted || folder === 'proto') return undefined;
  if (!LAYERS.includes(folder) || header.includes('../')) return 'give its path from src/';
  if (LAYERS.indexOf(folder) > LAYERS.indexOf(layer)) return `${layer}/ comes before ${folder}/`;
  return undefined;
}

/** One message for each include in `text` that the file at `path`, under src/, may not have. */
export function layerViolations(path, text) {
  const layer = path.split('/')[1];
  if (!LAYERS.includes(layer)) return [`${path}: not in one of the layers ${LAYERS.join(', ')}`];
  return text.split('\n').flatMap((line, index) => {
    const [, quote, header] = /^\s*#\s*include\s*(["<])([^">]+)/.exec(line) ?? [];
    const problem = header && includeProblem(layer, header, quote === '"');
    return problem ? [`${path}:${index + 1}: cannot include ${header}: ${problem}`] : [];
  });
}
