// The checkpoints among the fixtures, and a Snappy stream with a literal and each kind of copy.
import { encodeFolder, fixtureFolders, isSmall } from '../support/folders.mjs';

const SNAPPY = Buffer.from('100c6162636401040e04000f04000000', 'hex');

export default () =>
  [...fixtureFolders(/\.index$/), [['snappy', SNAPPY]]].map(encodeFolder).filter(isSmall);
