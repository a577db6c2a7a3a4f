// Writes .tflite files of one float32 op. A table is the list of its fields, in the schema's order.
import { Builder } from 'flatbuffers';

const int8 = (value) => (builder, slot) => builder.addFieldInt8(slot, value, 0);
const int32 = (value) => (builder, slot) => builder.addFieldInt32(slot, value, 0);
const float32 = (value) => (builder, slot) => builder.addFieldFloat32(slot, value, 0);
const at = (offset) => (builder, slot) => builder.addFieldOffset(slot, offset, 0);

const SCHEMA_VERSION = 3;
const FLOAT32 = 0;
const SAME = 0;
const OPS = {
  CONV_2D: { code: 3, optionsType: 1, options: [int8(SAME), int32(1), int32(1)] },
  FULLY_CONNECTED: { code: 9, optionsType: 8, options: [] },
  SOFTMAX: { code: 25, optionsType: 9, options: [float32(1)] },
};

/** The op's inputs are the model's one input, and then `constants`, each a { shape, values }. */
export function oneOpModel(op, { inputShape, outputShape, constants = [] }) {
  const builder = new Builder();
  const table = (...fields) => {
    builder.startObject(fields.length);
    fields.forEach((write, slot) => write?.(builder, slot));
    return builder.endObject();
  };
  const vector = (items, add, size = 4, alignment = size) => {
    builder.startVector(size, items.length, alignment);
    for (let i = items.length - 1; i >= 0; i--) builder[add](items[i]);
    return at(builder.endVector());
  };
  const ints = (items) => vector(items, 'addInt32');
  const tables = (items) => vector(items, 'addOffset');
  const tensor = (name, shape, buffer) =>
    table(ints(shape), int8(FLOAT32), int32(buffer), at(builder.createString(name)));

  const { code, optionsType, options } = OPS[op];
  const buffers = constants.map(({ values }) =>
    table(vector(new Uint8Array(values.buffer), 'addInt8', 1, 16)),
  );
  const tensors = [
    tensor('y', outputShape, 0),
    tensor('x', inputShape, 0),
    ...constants.map(({ shape }, i) => tensor(`constant${i}`, shape, i + 1)),
  ];
  const inputs = tensors.slice(1).map((_, i) => i + 1);
  const operator = table(
    int32(0),
    ints(inputs),
    ints([0]),
    int8(optionsType),
    at(table(...options)),
  );
  const graph = table(
    tables(tensors),
    ints([1]),
    ints([0]),
    tables([operator]),
    at(builder.createString('main')),
  );
  const opCode = table(int8(code), null, int32(1), int32(code));
  const model = table(
    int32(SCHEMA_VERSION),
    tables([opCode]),
    tables([graph]),
    null,
    tables([table(), ...buffers]),
  );
  builder.finish(model, 'TFL3');
  return builder.asUint8Array();
}
