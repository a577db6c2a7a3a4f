// The commands that src/gpu gives and js/webgpu/shaders carries out. From these definitions,
// scripts/build/gpu-commands.mjs writes "gpu/commands.h" and js/generated/gpu-commands.ts.
//
// A field is one of these:
//   name, dtype, flag, number   Chooses the shader's variant. Never a size, nor a user's text.
//   word, float                 A parameter of 32 bits. Shaders wrap around, so it may be negative.
//   reads, writes               A tensor: its buffer, its dtype and where its elements start.
//   readsBuffer, writesBuffer   Only a tensor's buffer.
//   fault                       An encoded FaultDescription, or nothing.
//   axes                        An index space, with a list of strides along each axis.
//   { axes: [NAME, ...] }       The same with named strides.
//   [FIELD]                     A list.
//   RECORD                      One of the RECORDS.
// A list's length and an index space's rank also choose the variant.
//
// Each family may export CONSTANTS, RECORDS, COMMANDS, and QUERIES of whether the shaders can do
// something. A record must come before those that hold it.

import * as elementwise from './elementwise.mjs';
import * as indexing from './indexing.mjs';
import * as moves from './moves.mjs';
import * as products from './products.mjs';
import * as reductions from './reductions.mjs';
import * as windows from './windows.mjs';

const FAMILIES = [moves, elementwise, reductions, products, windows, indexing];

const gathered = (name) => Object.assign({}, ...FAMILIES.map((family) => family[name]));

export const CONSTANTS = {
  // Also the length of the runs that the first pass of a sort orders.
  workgroupSize: 256,
  // The most bytes that one access moves. Device memory comes in whole units of this size.
  widestAccess: 16,
  // What one command may have. WebGPU's default is 8 storage buffers in a stage.
  maxParameters: 124,
  maxBuffers: 8,
  ...gathered('CONSTANTS'),
};
export const RECORDS = gathered('RECORDS');
export const COMMANDS = gathered('COMMANDS');
export const QUERIES = gathered('QUERIES');
export const { FAULT_DESCRIPTION } = indexing;
