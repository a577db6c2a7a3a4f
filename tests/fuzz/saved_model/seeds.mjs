// The SavedModels among the fixtures.
import { encodeFolder, fixtureFolders, isSmall } from '../support/folders.mjs';

export default () =>
  fixtureFolders(/(?<!protos.)saved_model\.pb$/)
    .map(encodeFolder)
    .filter(isSmall);
