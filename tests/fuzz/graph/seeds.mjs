// The frozen graphs among the fixtures, and the graphs of the SavedModels.
import { readFileSync } from 'node:fs';

import { BinaryReader } from '@bufbuild/protobuf/wire';

import { fixturePaths, isSmall } from '../support/folders.mjs';

// A SavedModel's first MetaGraph, and a MetaGraph's GraphDef, are both that.
function secondField(message) {
  const reader = new BinaryReader(message);
  for (let [number, type] = reader.tag(); number !== 2; [number, type] = reader.tag()) {
    reader.skip(type);
  }
  return reader.bytes();
}

export default () =>
  [
    ...fixturePaths(/^graphs.*\.pb$|frozen\.pb$/).map((path) => readFileSync(path)),
    ...fixturePaths(/saved_model\.pb$/).map((path) => secondField(secondField(readFileSync(path)))),
  ].filter(isSmall);
