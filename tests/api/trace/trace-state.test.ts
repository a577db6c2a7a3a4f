// A traced function follows the state that it uses, or is refused. It never keeps an old value.

import * as tl from 'tensorloom';
import { afterEach, beforeAll, describe, expect, test, vi } from 'vitest';

import { invalid, refusal } from '../support/errors.js';
import { range } from '../support/indexing.js';

beforeAll(() => tl.init());
afterEach(() => tl.random.setSeed(null));

const onlyOnce = refusal('FAILED_PRECONDITION', 'would happen only once');
const thrice = (call: () => tl.Tensor) => range(3).map(() => call().array());

describe('reading state into JavaScript', () => {
  const READS: [string, (v: tl.Variable, sgd: tl.optimizers.SGD) => unknown][] = [
    ['array()', (v) => v.array()],
    ['data()', (v) => v.data()[0]],
    ['a comparison', (v) => Number(v) > 2],
    ['the step count', (_, sgd) => sgd.iterations.array()],
    ['the learning rate', (_, sgd) => sgd.learningRate],
    [
      'a session',
      (v) => {
        const graph = new tl.Graph();
        return new tl.Session(graph).run(graph.asDefault(() => v.read()));
      },
    ],
  ];

  test.each(READS)('by %s is refused wherever it would freeze', async (_, read) => {
    const [v, sgd] = [tl.variable(1), new tl.optimizers.SGD()];
    const body = () => (read(v, sgd), tl.constant(1));
    using graph = new tl.Graph();
    expect(tl.trace(body)).toThrow(onlyOnce);
    expect(() => graph.asDefault(() => tl.cond(true, body, body))).toThrow(onlyOnce);
    const loop = () =>
      tl.whileLoop(
        (i) => tl.less(i, 1),
        () => [body()],
        [0],
      );
    expect(() => graph.asDefault(loop)).toThrow(onlyOnce);
    const signatures = { serving_default: tl.trace(body, { inputSignature: [] }) };
    await expect(tl.saveModel(signatures)).rejects.toThrow(onlyOnce);

    expect(tl.cond(true, body, body).array()).toBe(1);
    expect(graph.asDefault(body).isSymbolic).toBe(true);
  });

  test('is allowed for a first value, and a variable can be printed', () => {
    using v = tl.variable(3, { name: 'v' });
    let copy: tl.Variable | undefined;
    using fn = tl.trace(() => [(copy ??= tl.variable(() => v.array() as number)).read(), `${v}`]);
    expect(fn().map(String)).toEqual([String(tl.tensor(3)), String(v)]);
  });
});

describe('a class instance as an argument', () => {
  class Box<T> {
    constructor(public content: T) {}
  }

  test('gives the tensors and numbers that it holds now', () => {
    const inner = new Box([tl.tensor(1), 10]);
    const outer = new Box({ inner });
    using fn = tl.trace((box: typeof outer) => tl.addN(box.content.inner.content));
    const results = [fn(outer)];
    inner.content[0] = tl.tensor(2);
    results.push(fn(outer));
    inner.content = [tl.tensor(3), 20];
    results.push(fn(outer), fn(new Box({ inner: new Box([tl.tensor(4), 40]) })));
    expect(results.map((each) => each.array())).toEqual([11, 12, 23, 44]);
  });

  test.each<[string, () => [object, () => number, () => unknown]]>([
    ['a Map', (held = new Map([['a', 1]])) => [held, () => held.get('a')!, () => held.set('a', 2)]],
    ['a Set', (held = new Set([7])) => [held, () => held.size, () => held.add(8)]],
    ['bytes', (held = Uint8Array.of(1)) => [held, () => held[0], () => held[0]++]],
    ['a Date', (held = new Date(1)) => [held, () => held.getTime(), () => held.setTime(2)]],
    ['a new field', (held: { n?: number } = {}) => [held, () => held.n ?? 1, () => (held.n = 2)]],
    ['a sealed object', (held = Object.seal({ n: 1 })) => [held, () => held.n, () => held.n++]],
    [
      'a getter',
      (n = 1) => [
        {
          get n() {
            return n;
          },
        },
        function (this: { n: number }) {
          return this.n;
        },
        () => n++,
      ],
    ],
  ])('follows %s in it', (_, make) => {
    const [held, read, change] = make();
    const box = new Box(held);
    using fn = tl.trace(({ content }: typeof box) => tl.constant(read.call(content)));
    expect(fn(box).array()).toBe(1);
    change();
    expect(fn(box).array()).toBe(2);
  });

  test('can have a field that is undefined', () => {
    const bias = new Box<number | undefined>(undefined);
    using fn = tl.trace(({ content }: typeof bias) => tl.constant(content ?? 1));
    expect([...thrice(() => fn(bias)), fn.numTraces]).toEqual([1, 1, 1, 1]);
    bias.content = 2;
    expect(fn(bias).array()).toBe(2);
  });

  test('follows private fields, on every kind of call', async () => {
    class Scale {
      #by = tl.tensor(1);
      set(by: number) {
        this.#by = tl.tensor(by);
      }
      apply(x: tl.Operand) {
        return tl.mul(x, this.#by);
      }
    }
    const [scale, x] = [new Scale(), Float32Array.of(10)];
    using fn = tl.trace((layer: Scale, input: Float32Array) => layer.apply(input));
    using outer = tl.trace(() => fn(scale, x));
    for (const by of [1, 2, 3]) {
      scale.set(by);
      const results = [fn(scale, x), await fn.runAsync(scale, x), outer()];
      expect(results.map((each) => each.array())).toEqual(Array(3).fill([10 * by]));
    }
  });

  test('is traced once while what was read stays the same, and is left as it was', () => {
    class Network {
      readonly weight = tl.variable(8);
      readonly optimizer = new tl.optimizers.SGD({ learningRate: 0.5, momentum: 0.5 });
      readonly history: unknown[] = [];
      training = true;
      step() {
        if (!this.training) return this.weight.read();
        return this.optimizer.minimize(() => this.#loss(), [this.weight]);
      }
      #loss() {
        return tl.mul(this.weight, 1);
      }
    }
    const network = new Network();
    const properties = Object.getOwnPropertyDescriptors(network);
    const body = vi.fn((each: Network) => each.step());
    using step = tl.trace(body);
    for (const training of [true, true, false, true, false, true]) {
      network.training = training;
      network.history.push(step(network).array());
    }
    expect(network.history).toEqual([8, 7.5, 6.75, 6.75, 5.875, 5.875]);
    expect(body).toHaveBeenCalledTimes(2);
    expect(Object.getOwnPropertyDescriptors(network)).toEqual(properties);
  });

  test('is followed through an inner function, under a tape, and into an export', async () => {
    const box = new Box(tl.tensor(2));
    using inner = tl.trace((each: typeof box) => tl.square(each.content));
    using outer = tl.trace((each: typeof box) => tl.add(inner(each), each.content));
    using closed = tl.trace(() => inner(box));
    expect([outer(box).array(), closed().array()]).toEqual([6, 4]);
    box.content = tl.tensor(3);
    const { value, grads } = tl.valueAndGrads(() => outer(box), [box.content]);
    expect([value, grads[0] as tl.Tensor, closed()].map((each) => each.array())).toEqual([
      12, 7, 9,
    ]);
    box.content = tl.tensor(4);
    using model = await tl.loadModel(await tl.saveModel({ serving_default: outer }));
    expect(model.run().output_0.array()).toBe(20);
  });

  test('can be changed by the function, but not given its tensors to read later', () => {
    using flip = tl.trace((box: Box<number>) => tl.constant((box.content = 1 - box.content)));
    const flag = new Box(0);
    expect([...thrice(() => flip(flag)), flag.content]).toEqual([1, 0, 1, 1]);
    using grow = tl.trace((box: Box<tl.Tensor>) => (box.content = tl.add(box.content, 1)));
    const state = new Box(tl.tensor(1));
    expect(() => grow(state)).toThrow(invalid("replaces 'content' of an object (Box)"));
    expect(state.content.array()).toBe(1);
  });

  test('keeps few graphs however often it changes, and lets their runs end', async () => {
    const box = new Box(tl.zeros([1000]));
    using fn = tl.trace((each: typeof box) => tl.reduceMax(each.content));
    const run = (value: number) => {
      box.content.dispose();
      box.content = tl.fill([1000], value);
      return fn.runAsync(box);
    };
    const results = await Promise.all(range(10).map(run));
    expect(results.map((each) => each.array())).toEqual(range(10));
    const before = tl.memory().numBytes;
    for (const i of range(10)) (await run(i)).dispose();
    expect(tl.memory().numBytes).toBeLessThan(before + 1000 * 4);
  });

  type Layer = [argument: unknown, apply: (argument: never) => tl.Tensor, change: () => unknown];
  test.each<[string, () => Layer]>([
    [
      'a static field',
      () => {
        class Unit {
          static scale = tl.tensor(1);
          apply = () => Unit.scale;
        }
        return [new Unit(), (each: Unit) => each.apply(), () => (Unit.scale = tl.tensor(2))];
      },
    ],
    [
      "a function's field",
      () => {
        const unit = Object.assign((): tl.Tensor => unit.scale, { scale: tl.tensor(1) });
        return [unit, (each: typeof unit) => each(), () => (unit.scale = tl.tensor(2))];
      },
    ],
    [
      'a plain object that its method closes over',
      () => {
        const unit = { scale: tl.tensor(1), apply: (): tl.Tensor => unit.scale };
        return [unit, (each: typeof unit) => each.apply(), () => (unit.scale = tl.tensor(2))];
      },
    ],
  ])('follows %s', (_, make) => {
    const [argument, apply, change] = make();
    using fn = tl.trace(apply as (argument: unknown) => tl.Tensor);
    expect(thrice(() => fn(argument))).toEqual([1, 1, 1]);
    change();
    expect(fn(argument).array()).toBe(2);
  });

  test("leaves a class's static field alone when a subclass sets its own", () => {
    class Base {
      static count = 1;
      count = () => (Derived.count = 2);
    }
    class Derived extends Base {}
    tl.trace((each: Base) => each.count())(new Derived());
    expect([Base.count, Derived.count]).toEqual([1, 2]);
  });

  test('is no longer traced once it changes at every call', () => {
    using count = tl.trace((box: Box<number>) => tl.constant(box.content++));
    const box = new Box(0);
    expect(range(30).map(() => count(box).array())).toEqual(range(30));
    expect(count.numTraces).toBe(8);

    using read = tl.trace((each: Box<number>) => tl.constant(each.content));
    for (const i of range(30)) read(Object.assign(box, { content: i >> 1 }));
    expect(read.numTraces).toBe(15);
  });

  test('leaves no graph behind if it is made for one call, and gets one if it comes back', () => {
    using fn = tl.trace((box: Box<tl.Tensor>) => tl.reduceMax(box.content));
    const boxes = range(30).map((i) => new Box(tl.fill([2], i)));
    for (const numTraces of [8, 30, 30]) {
      expect(boxes.map((box) => fn(box).array())).toEqual(range(30));
      expect(fn.numTraces).toBe(numTraces);
    }
  });

  test('stays in a graph if the function needs one', () => {
    const slope = (box: Box<number>, x: tl.Tensor) => tl.gradients([tl.mul(x, box.content++)], [x]);
    using fn = tl.trace(slope);
    const box = new Box(0);
    expect(range(12).map(() => Number(fn(box, tl.tensor(1))[0]))).toEqual(range(12));
  });

  test('is not searched at every call if it is large', async () => {
    const words = new Map(range(50_000).map((i) => [`word ${i}`, i]));
    const box = new Box(words);
    using fn = tl.trace(({ content }: typeof box) => tl.constant(content.get('word 7')!));
    expect(fn(box).array()).toBe(7);
    const search = vi.spyOn(Map.prototype, 'keys');
    expect(fn(box).array()).toBe(7);
    expect(search.mock.contexts.includes(words)).toBe(false);
    search.mockRestore();
    words.set('word 7', 8);
    expect([fn(box), await fn.runAsync(box), await fn.runAsync(box)].map(Number)).toEqual([
      8, 8, 8,
    ]);
    expect(fn.numTraces).toBe(2);
  });

  test('with private fields does not repeat seeded numbers', () => {
    class Noise {
      #seed = 7;
      draw = () => tl.random.uniform([], { seed: this.#seed });
    }
    const noise = new Noise();
    using draw = tl.trace((each: Noise) => each.draw());
    tl.random.setSeed(1);
    expect(new Set(thrice(() => draw(noise))).size).toBe(3);
  });

  test.each([
    ['an eager tensor', () => tl.tensor([0, 1])],
    ['ops', () => tl.cast(tl.range(2), 'float32')],
  ])('can cache a constant made by %s', (_, make) => {
    class Masked {
      declared: tl.Tensor | undefined = undefined;
      declare added?: tl.Tensor;
      readonly bySize = new Map<number, tl.Tensor>();
      apply(x: tl.Tensor) {
        if (!this.bySize.has(2)) this.bySize.set(2, make());
        const masks = [(this.declared ??= make()), (this.added ??= make()), this.bySize.get(2)!];
        return tl.mul(x, tl.addN(masks));
      }
    }
    const layer = new Masked();
    using fn = tl.trace((each: Masked, x: tl.Tensor) => each.apply(x));
    const results = range(4).map((i) => tl.tidy(() => fn(layer, tl.tensor(i)).array()));
    expect(results).toEqual(range(4).map((i) => [0, 3 * i]));
    expect([fn.numTraces, layer.apply(tl.tensor(1)).array()]).toEqual([2, [0, 3]]);
  });

  test('cannot cache what differs between calls', () => {
    type Cache = Box<tl.Tensor | null>;
    for (const make of [(x: tl.Tensor) => tl.square(x), () => tl.random.uniform([])]) {
      using fn = tl.trace((box: Cache, x: tl.Tensor) => (box.content ??= make(x)));
      expect(() => fn(new Box(null), tl.tensor(1))).toThrow(invalid("replaces 'content'"));
    }
  });

  test('keeps the custom gradients of all its graphs', () => {
    const doubled = tl.customGradient((x) => ({
      value: tl.mul(x, 1),
      gradient: (dy) => tl.mul(dy, 2),
    }));
    using fn = tl.trace((box: Box<number>, x: tl.Tensor) => doubled(tl.add(x, box.content)));
    const [box, x] = [new Box(0), tl.tensor(0)];
    const chain = () => range(6).reduce((y, i) => ((box.content = i), fn(box, y)), x);
    for (const each of [chain, tl.trace(chain)]) {
      expect((tl.valueAndGrads(each, [x]).grads[0] as tl.Tensor).array()).toBe(64);
    }
  });

  test('cannot be chosen by a conditional or carried by a loop', () => {
    const [a, b] = [new Box(tl.tensor(1)), new Box(tl.tensor(2))];
    using choose = tl.trace(
      () =>
        tl.cond(
          false,
          () => a,
          () => b,
        ).content,
    );
    expect(choose).toThrow(invalid('differ in an object (Box)'));
    const loop = () =>
      tl.whileLoop(
        (i) => tl.less(i, 1),
        (i) => [tl.add(i, 1), b],
        [0, a],
      );
    expect(tl.trace(loop)).toThrow(invalid('differ in an object (Box)'));
  });
});

describe('other arguments', () => {
  test('a Set, a buffer, and what is under a symbol or is a key, are followed', () => {
    const hidden = Symbol('hidden');
    using fn = tl.trace(
      (set: Set<number>, view: DataView, map: Map<tl.Tensor, 0>, more: { [hidden]: tl.Tensor }) =>
        tl.stack([set.size, view.getUint8(0), ...map.keys(), more[hidden]]),
    );
    const [set, view] = [new Set<number>(), new DataView(new ArrayBuffer(1))];
    const values = [tl.tensor(0), tl.tensor(1)];
    const call = (key: number, under: number) =>
      fn(set, view, new Map([[values[key], 0]]), { [hidden]: values[under] }).array();
    expect([call(0, 0), call(1, 0), call(0, 1)]).toEqual([
      [0, 0, 0, 0],
      [0, 0, 1, 0],
      [0, 0, 0, 1],
    ]);
    set.add(5);
    expect(call(0, 0)).toEqual([1, 0, 0, 0]);
    view.setUint8(0, 1);
    expect(call(0, 0)).toEqual([1, 1, 0, 0]);
  });

  test('a collection must not have fields of its own', () => {
    class Rows extends Array<number> {
      scale = 1;
    }
    using fn = tl.trace((rows: { scale: number }) => tl.tensor(rows.scale));
    expect(() => fn(new Rows())).toThrow(invalid("the field 'scale'"));
    expect(() => fn(Object.assign(new Map(), { scale: 1 }))).toThrow(invalid("the field 'scale'"));
  });

  test('a plain object or array must not be changed', () => {
    using grow = tl.trace((state: { h: tl.Tensor }) => (state.h = tl.add(state.h, 1)));
    expect(() => grow({ h: tl.tensor(1) })).toThrow(invalid('changes an array, object or Map'));
    expect(() => tl.trace((log: number[]) => log.push(1))([])).toThrow(invalid('changes an array'));
  });
});

describe('variables made by the function', () => {
  test('are refused if it makes them every time', () => {
    const local = () => {
      const sum = tl.variable(0);
      sum.assignAdd(1);
      return sum.read();
    };
    using fn = tl.trace(local);
    expect(fn().array()).toBe(1);
    expect(fn).toThrow(invalid('makes a new variable'));
    expect(() => tl.trace(local).graphFor()).toThrow(invalid('makes a new variable'));
    using v = tl.variable(1);
    using step = tl.trace(() => new tl.optimizers.Adam().minimize(() => tl.square(v), [v]));
    expect(() => thrice(step)).toThrow(invalid('makes a new variable or optimizer'));
  });

  test.each([false, true])(
    'are set up by the first call alone; inspected first: %s',
    (inspects) => {
      let sum: tl.Variable | undefined;
      using fn = tl.trace((x: Float32Array) => {
        if (!sum) (sum = tl.variable([0])).assign([100]);
        sum.assignAdd(x);
        return sum.read();
      });
      if (inspects) fn.graphFor(Float32Array.of(1));
      expect(thrice(() => fn(Float32Array.of(1)))).toEqual([[101], [102], [103]]);
    },
  );
});

describe('after tracing', () => {
  test('a closure follows a tensor or variable that was disposed and replaced', () => {
    let [count, v] = [tl.constant(1), tl.variable(10)];
    using fn = tl.trace(() => tl.add(tl.cast(count, 'float32'), v));
    expect(fn().array()).toBe(11);
    count.dispose();
    count = tl.constant(2);
    expect(fn().array()).toBe(12);
    v.dispose();
    v = tl.variable(20);
    expect([...thrice(fn), fn.numTraces]).toEqual([22, 22, 22, 3]);
  });

  test('a variable can be frozen, or excluded from decay', () => {
    const all = [tl.variable(16), tl.variable(16)];
    using sgd = new tl.optimizers.SGD({ learningRate: 1, weightDecay: 0.5 });
    using step = tl.trace(() =>
      sgd.applyGradients(all.filter(({ trainable }) => trainable).map((each) => [1, each])),
    );
    step();
    all[0].trainable = false;
    step();
    sgd.excludeFromWeightDecay([all[1]]);
    step();
    expect(all.map((each) => each.array())).toEqual([7, 1.5]);
  });

  test('every call sets the learning rate that the function sets, in order', () => {
    using v = tl.variable(0);
    using sgd = new tl.optimizers.SGD();
    using step = tl.trace(() => {
      for (const rate of [1, 10]) {
        sgd.learningRate = rate;
        sgd.applyGradients([[-1, v]]);
      }
      return v.read();
    });
    expect(thrice(step)).toEqual([11, 22, 33]);
  });
});

describe('random ops', () => {
  test('follow setSeed, which cannot itself be traced', () => {
    using draw = tl.trace(() => tl.random.uniform([]));
    draw();
    const [first, again, other] = [1, 1, 2].map((seed) => (tl.random.setSeed(seed), thrice(draw)));
    expect(again).toEqual(first);
    expect(new Set([...first, ...other]).size).toBe(6);
    expect(tl.trace(() => tl.random.setSeed(1))).toThrow(onlyOnce);
  });

  test.each([undefined, 7])('with the seed %s do not repeat in a new graph or a copy', (seed) => {
    tl.random.setSeed(1);
    using draw = tl.trace((_step: number) => tl.random.uniform([], { seed }));
    using twice = tl.trace(() => tl.stack([draw(0), draw(0)]));
    const values = [draw(0), draw(1), twice(), twice()].flatMap((each) => each.array());
    expect(new Set(values).size).toBe(6);
  });
});
