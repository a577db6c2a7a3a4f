// OpDef: its fields, its formats and its builder.

import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { OpDef } from 'tensorloom';

const signatures = readFileSync(
  new URL('../../../proto/op_signatures.txtpb', import.meta.url),
  'utf8',
)
  .split('\n')
  .filter((line) => line.startsWith('op {'))
  .map((line) => OpDef.fromText(line.slice('op {'.length, -1)));

const signatureOf = (name: string) => signatures.find((op) => op.name === name)!;
const named = (name = 'Test') => OpDef.newBuilder().setName(name);

const FULL_TEXT = `name: "Full"
input_arg {
  name: "x"
  description: "In"
  type_attr: "T"
  number_attr: "N"
  is_ref: true
}
output_arg {
  name: "handle"
  type: DT_RESOURCE
  handle_data {
    dtype: DT_FLOAT
    shape {
      dim {
        size: -1
      }
    }
  }
  experimental_full_type {
    type_id: TFT_TENSOR
    args {
      type_id: TFT_VAR
      s: "T"
    }
  }
}
attr {
  name: "T"
  type: "type"
  default_value {
    type: DT_FLOAT
  }
  allowed_values {
    list {
      type: DT_FLOAT
      type: DT_QINT8
    }
  }
}
attr {
  name: "N"
  type: "int"
  description: "Count"
  has_minimum: true
  minimum: 2
}
summary: "Short"
description: "Long"
deprecation {
  version: 7
  explanation: "Use Other"
}
is_aggregate: true
is_stateful: true
is_commutative: true
allows_uninitialized_input: true
control_output: "done"
is_distributed_communication: true
`;

const FULL_FIELDS = {
  name: 'Full',
  inputArg: [{ name: 'x', description: 'In', typeAttr: 'T', numberAttr: 'N', isRef: true }],
  outputArg: [
    {
      name: 'handle',
      type: 'resource',
      handleData: [{ dtype: 'float32', shape: [null] }],
      experimentalFullType: { typeId: 'TFT_TENSOR', args: [{ typeId: 'TFT_VAR', attr: 'T' }] },
    },
  ],
  controlOutput: ['done'],
  attr: [
    { name: 'T', type: 'type', defaultValue: 'float32', allowedValues: ['float32', 'qint8'] },
    { name: 'N', type: 'int', description: 'Count', minimum: 2 },
  ],
  deprecation: { version: 7, explanation: 'Use Other' },
  summary: 'Short',
  description: 'Long',
  isCommutative: true,
  isAggregate: true,
  isStateful: true,
  allowsUninitializedInput: true,
  isDistributedCommunication: true,
} as const;

const full = OpDef.fromText(FULL_TEXT);

describe('OpDef', () => {
  test('every field is readable, and prints back', () => {
    expect(full).toMatchObject(FULL_FIELDS);
    expect(full.attr.map((attr) => attr.hasMinimum)).toEqual([false, true]);
    expect(String(OpDef.parseFrom(full.toBinary()))).toBe(FULL_TEXT);
  });

  test('is immutable, even when the bytes it came from change', () => {
    expect(() => Object.assign(full, { name: 'Other' })).toThrow(TypeError);
    expect(() => Object.assign(full.attr[0].allowedValues!, ['bool'])).toThrow(TypeError);
    const bytes = Buffer.from(signatureOf('Conv2D').toBinary());
    const parsed = OpDef.parseFrom(bytes);
    bytes.fill(0);
    expect(parsed.equals(signatureOf('Conv2D'))).toBe(true);
  });

  test('unknown fields and dtypes survive parsing and rebuilding', () => {
    const field100 = [0xa0, 0x06, 42];
    const bytes = Uint8Array.of(...full.toBinary(), ...field100);
    expect([...OpDef.parseFrom(bytes).toBuilder().build().toBinary()]).toEqual([...bytes]);
    expect(OpDef.parseFrom(bytes).equals(full)).toBe(false);
    expect(OpDef.fromText('input_arg { type: 77 }').inputArg[0].type).toBe('unknown_77');
  });

  test('delimited messages are read in turn', () => {
    const ops = [full, OpDef.fromText(''), signatureOf('Gather')];
    const bytes = Buffer.concat(ops.map((op) => op.toDelimitedBinary()));
    const cursor = { offset: 0 };
    for (const op of ops) expect(op.equals(OpDef.parseDelimitedFrom(bytes, cursor))).toBe(true);
    expect(OpDef.parseDelimitedFrom(bytes, cursor)).toBeNull();
    expect(OpDef.parseDelimitedFrom(bytes)?.name).toBe('Full');
  });

  test('every truncation of a delimited message is refused', () => {
    const bytes = signatureOf('Conv2D').toDelimitedBinary();
    for (let length = 1; length < bytes.length; length++) {
      expect(() => OpDef.parseDelimitedFrom(bytes.subarray(0, length))).toThrow(/cut short/);
    }
  });

  test('bad input is refused', () => {
    expect(() => OpDef.parseFrom(Uint8Array.of(10, 5, 65))).toThrow(/Cannot parse binary OpDef/);
    expect(() => OpDef.parseFrom('name' as never)).toThrow(/must be a Uint8Array, but is "name"/);
    expect(() => OpDef.fromText('\nnam: "A"')).toThrow(/line 2, column 1: unknown field "nam"/);
    expect(() => OpDef.parseDelimitedFrom(Uint8Array.of(0), { offset: 2 })).toThrow(/offset 2/);
  });

  test('equals compares values, not encodings', () => {
    const withDefault = (text: string) => OpDef.fromText(`attr { default_value { ${text} } }`);
    const [a, b] = ['attr { key: "a" value { i: 1 } }', 'attr { key: "b" value { i: 2 } }'];
    expect(withDefault('f: nan').equals(withDefault('f: nan'))).toBe(true);
    expect(withDefault(`func { ${a} ${b} }`).equals(withDefault(`func { ${b} ${a} }`))).toBe(true);
    expect(withDefault('i: 1').equals(withDefault('i: 2'))).toBe(false);
    expect(full.equals({ ...full })).toBe(false);
  });
});

describe('the builder', () => {
  test('sets every field from plain objects', () => {
    const built = named('Full')
      .addInputArg(FULL_FIELDS.inputArg[0])
      .addOutputArg(FULL_FIELDS.outputArg[0])
      .addControlOutput('done')
      .addAttr(FULL_FIELDS.attr[0])
      .addAttr(FULL_FIELDS.attr[1])
      .setDeprecation(FULL_FIELDS.deprecation)
      .setSummary('Short')
      .setDescription('Long')
      .setIsCommutative(true)
      .setIsAggregate(true)
      .setIsStateful(true)
      .setAllowsUninitializedInput(true)
      .setIsDistributedCommunication(true)
      .build();
    expect(String(built)).toBe(FULL_TEXT);
  });

  test('clears every field, and leaves the original alone', () => {
    const cleared = full
      .toBuilder()
      .clearInputArg()
      .clearOutputArg()
      .clearControlOutput()
      .clearAttr()
      .clearDeprecation()
      .clearSummary()
      .clearDescription()
      .clearIsCommutative()
      .clearIsAggregate()
      .clearIsStateful()
      .clearAllowsUninitializedInput()
      .clearIsDistributedCommunication();
    expect(String(cleared.build())).toBe('name: "Full"\n');
    expect(String(full.toBuilder().clear().setName('A').build())).toBe('name: "A"\n');
    expect(String(full)).toBe(FULL_TEXT);
  });

  test('replaces and removes by index', () => {
    const builder = signatureOf('Gather').toBuilder();
    const changed = builder.setInputArg(1, 'rows: int32').removeInputArg(0).removeAttr(2).build();
    expect(changed.inputArg).toMatchObject([{ name: 'rows', type: 'int32' }]);
    expect(changed.attr.map((attr) => attr.name)).toEqual(['validate_indices', 'Tparams']);
    expect(() => builder.removeOutputArg(1)).toThrow('outputArg index 1 is not in [0, 1)');
  });

  test("rebuilds all of TensorFlow's signatures from their plain fields", () => {
    expect(signatures.length).toBeGreaterThan(1300);
    for (const op of signatures) {
      const builder = op.toBuilder().clearInputArg().clearOutputArg().clearAttr();
      for (const arg of op.inputArg) builder.addInputArg(arg);
      for (const arg of op.outputArg) builder.addOutputArg(arg);
      for (const attr of op.attr) builder.addAttr(attr);
      expect(String(builder.build())).toBe(String(op));
    }
  });

  test.each([
    ['Pack', ['values: N * T'], ['output: T'], ['N: int', 'T: type', 'axis: int = 0']],
    ['IdentityN', ['input: T'], ['output: T'], ['T: list(type)']],
    ['RefIdentity', ['input: Ref(T)'], ['output: Ref(T)'], ['T: type']],
    [
      'Placeholder',
      [],
      ['output: dtype'],
      ['dtype: type', 'shape: shape = { unknown_rank: true }'],
    ],
    ['ReadVariableOp', ['resource: resource'], ['value: dtype'], ['dtype: type']],
    ['Squeeze', ['input: T'], ['output: T'], ['T: type', 'squeeze_dims: list(int) >= 0 = []']],
    [
      'Cumsum',
      ['x: T', 'axis: Tidx'],
      ['out: T'],
      [
        'exclusive: bool = false',
        'reverse: bool = false',
        'T: numbertype',
        'Tidx: {int32, int64} = DT_INT32',
      ],
    ],
    ['Less', ['x: T', 'y: T'], ['z: bool'], ['T: realnumbertype']],
    [
      'MirrorPad',
      ['input: T', 'paddings: Tpaddings'],
      ['output: T'],
      ['T: type', 'Tpaddings: {int32, int64} = DT_INT32', "mode: {'REFLECT', 'SYMMETRIC'}"],
    ],
    [
      'QuantizedRelu',
      ['features: Tinput', 'min_features: float', 'max_features: float32'],
      ['activations: out_type', 'min_activations: float', 'max_activations: float'],
      ['Tinput: quantizedtype', 'out_type: quantizedtype = DT_QUINT8'],
    ],
  ])("spec strings give TensorFlow's %s", (name, inputs, outputs, attrs) => {
    const expected = signatureOf(name);
    const builder = named(name).setAllowsUninitializedInput(expected.allowsUninitializedInput);
    for (const spec of inputs) builder.addInputArg(spec);
    for (const spec of outputs) builder.addOutputArg(spec);
    for (const spec of attrs) builder.addAttr(spec);
    expect(String(builder.build())).toBe(String(expected));
  });

  test.each(['A', 'Conv2D_v2', 'Addons>Gelu', '_Internal'])('accepts the name %s', (name) => {
    expect(named(name).build().name).toBe(name);
  });

  test.each(['', 'gather', '2D', 'My Op', 'Op\n', '_'])('refuses the name %j', (name) => {
    expect(() => named(name).build()).toThrow(`Invalid op name '${name}'`);
  });

  test.each<[() => unknown, RegExp]>([
    [() => named().addInputArg('X: float').build(), /Invalid input name 'X' in Test/],
    [() => named().addAttr('a: int').addAttr('a: bool').build(), /Duplicate attr name 'a'/],
    [() => named().addInputArg('x: T').build(), /Arg 'x' of Test refers to the unknown attr 'T'/],
    [() => named().addInputArg('x: Ref(T'), /Cannot parse the arg 'x: Ref\(T'/],
    [() => named().addInputArg({ name: 'x', dtype: 'bool' } as never), /has no field 'dtype'/],
    [() => named().addAttr('a int'), /Cannot parse the attr 'a int'/],
    [() => named().addAttr('a: integer'), /unknown type "integer"/],
    [() => named().addAttr('a: int = 1.5'), /'a: int = 1.5': expected an integer/],
    [() => named().addAttr('T: {float, real}'), /must be a dtype name .* but is "real"/],
    [() => named().addAttr({ name: 'a', type: 'int', defaultValue: 'x' }), /must be an integer/],
    [() => named().setIsStateful(1 as never), /isStateful must be a boolean, but is 1/],
    [() => named().setDeprecation({ version: 1.5 }), /must be a GraphDef version, but is 1.5/],
  ])('names the mistake (%#)', (build, message) => {
    expect(build).toThrow(message);
    expect(build).toThrow(expect.objectContaining({ code: 'INVALID_ARGUMENT' }));
  });
});
