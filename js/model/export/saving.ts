// All that a loaded model needs to save itself. Loaders reach it through `saving`.

export { BundleWriter } from '../../checkpoint/bundle-writer.js';
export { snapshotOfVariables } from '../../checkpoint/snapshot.js';
export { saveFromAnyDevice } from '../load/save-from-gpu.js';
export { forgetPlacement, usePublicOps } from './public-ops.js';
export { wrapGraph } from './wrap-graph.js';
export { writeSavedModel } from './write-saved-model.js';
