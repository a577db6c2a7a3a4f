"""Writes tests/fixtures/training/*.jsonl: what TensorFlow and Keras give for random ops, optimizer
ops, optimizers, schedules, initializers and sampled losses. The tests repeat each line's call.
"""

import json
import pathlib
import re

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

FOLDER = pathlib.Path(__file__).resolve().parents[2] / "tests/fixtures/training"
FLOATS = ["float16", "bfloat16", "float32", "float64"]


def flat(tensor):
    """Integers become text, which keeps 64 bits exact."""
    values = np.ravel(tensor.numpy())
    if values.dtype.kind in "iu":
        return [str(value) for value in values]
    if values.dtype == np.float64:
        return values.tolist()
    return [float(str(value)) for value in values.astype(np.float32)]


def snake(options):
    return {re.sub("([A-Z0-9])", r"_\1", key).lower(): value for key, value in options.items()}


def wave(shape, phase):
    """Values that a test can compute for itself."""
    size = int(np.prod(shape))
    return np.sin(np.arange(size) * 1.7 + phase).reshape(shape).astype(np.float32)


def random_calls():
    seeds = {"seed": 7, "seed2": -11}
    stateless = {"seed": [3, -4]}
    keyed = {"key": [99], "counter": [2**32 - 6, 5], "alg": 1}
    for dtype in FLOATS:
        args = {"shape": [7], "dtype": dtype}
        for op in ["RandomUniform", "RandomStandardNormal", "TruncatedNormal"]:
            yield op, {**args, **seeds}
    for op in ["StatelessRandomUniform", "StatelessRandomNormal", "StatelessTruncatedNormal"]:
        yield op, {"shape": [3, 7], "dtype": "float32", **stateless}
        yield op + "V2", {"shape": [45], "dtype": "float32", **keyed}
    for dtype in ["int32", "int64"]:
        bounds = {"shape": [5], "minval": -2_000_000_000, "maxval": 2_000_000_000}
        yield "RandomUniformInt", {**bounds, **seeds, "Tout": dtype}
        yield "StatelessRandomUniformInt", {**bounds, **stateless, "dtype": dtype}
        yield "StatelessRandomUniformIntV2", {**bounds, **keyed, "dtype": dtype}
    for dtype in ["int32", "uint64"]:
        yield "StatelessRandomUniformFullInt", {"shape": [5], "dtype": dtype, **stateless}
        yield "StatelessRandomUniformFullIntV2", {"shape": [5], "dtype": dtype, **keyed}
    yield "StatelessRandomGetKeyCounter", stateless
    yield "StatelessRandomGetAlg", {}
    logits = {"logits": [[0.5, 1, -1, 0], [2, 0, 0.25, 1]], "num_samples": 7}
    yield "Multinomial", {**logits, **seeds}
    yield "StatelessMultinomial", {**logits, **stateless, "output_dtype": "int32"}
    yield "RandomShuffle", {"value": list(range(11)), **seeds}
    yield "StatelessShuffle", {"value": [[i, -i] for i in range(6)], **keyed}
    for unique in [False, True]:
        args = {"true_classes": [[1, 3], [0, 6]], "num_true": 2, "num_sampled": 5}
        args |= {"unique": unique, "range_max": 7, **seeds}
        yield "UniformCandidateSampler", args
        yield "LogUniformCandidateSampler", args
        counts = {"unigrams": [9, 1, 4, 4, 20, 2.5], "num_reserved_ids": 1, "distortion": 0.75}
        yield "FixedUnigramCandidateSampler", {**args, **counts}
    hits = {"true_classes": [[1, 3], [0, 1]], "sampled_candidates": [3, 1, 5, 1], "num_true": 2}
    yield "ComputeAccidentalHits", hits


def call_raw(op, args):
    """Here, only inputs carry the type of minval and maxval."""
    args = dict(args)
    if "minval" in args:
        dtype = args.pop("Tout", None) or args.pop("dtype")
        args |= {key: tf.constant(args[key], dtype) for key in ["minval", "maxval"]}
    result = getattr(tf.raw_ops, op)(**args)
    return [flat(each) for each in (result if isinstance(result, tuple) else [result])]


def random_ops():
    for op, args in random_calls():
        runs = 2 if "seed2" in args else 1
        yield {"op": op, "args": args, "runs": [call_raw(op, args) for _ in range(runs)]}


def optimizer_ops():
    rules = "GradientDescent ProximalGradientDescent Momentum KerasMomentum Adagrad AdagradV2"
    rules += " ProximalAdagrad Adadelta RMSProp CenteredRMSProp Adam AdamWithAmsgrad AdaMax"
    names = [f"Resource{form}Apply{rule}" for rule in rules.split() for form in ["", "Sparse"]]
    for op in filter(lambda name: hasattr(tf.raw_ops, name), names):
        definition = op_def_registry.get(op)
        flags = [{}]
        for attr in definition.attr:
            if attr.name in ["use_nesterov", "update_slots"]:
                flags.append({attr.name: not attr.default_value.b})
        for attrs in flags:
            args, variables = dict(attrs), []
            for i, arg in enumerate(definition.input_arg):
                if arg.type == tf.resource.as_datatype_enum:
                    variables.append(tf.Variable(wave([3, 5], i) + i**4))
                    args[arg.name] = variables[-1].handle
                elif arg.name == "indices":
                    args[arg.name] = [2, 0, 2]
                else:
                    is_gradient = arg.name in ["grad", "delta"]
                    args[arg.name] = wave([3, 5], i) if is_gradient else 1 / (i + 1)
            getattr(tf.raw_ops, op)(**args)
            yield {"op": op, "attrs": attrs, "variables": [flat(each) for each in variables]}


OPTIMIZERS = [
    ("SGD", {}),
    ("SGD", {"momentum": 0.9, "clipValue": 0.7}),
    ("SGD", {"momentum": 0.8, "nesterov": True, "weightDecay": 0.5}),
    ("Adagrad", {}),
    ("Adagrad", {"learningRate": 0.1, "initialAccumulatorValue": 0, "epsilon": 0.1}),
    ("RMSProp", {}),
    ("RMSProp", {"momentum": 0.5, "centered": True, "epsilon": 0.01, "clipNorm": 1}),
    ("Adam", {}),
    ("Adam", {"learningRate": 0.05, "beta2": 0.5, "amsgrad": True, "globalClipNorm": 2}),
    ("AdamW", {"learningRate": 0.1}),
]


def train(name, options, lazy):
    """A table with sparse gradients and a vector with dense ones. Keras moves every row, so for the
    lazy result the rows that a step does not name are put back."""
    renamed = {key.replace("clip_", "clip"): value for key, value in snake(options).items()}
    optimizer = getattr(keras.optimizers, name.replace("Prop", "prop"))(**renamed)
    table, vector = keras.Variable(wave([6, 5], 0)), keras.Variable(wave([5], 1))
    optimizer.build([table, vector])
    tables = [table, *(each for each in optimizer.variables if each.shape == table.shape)]
    for step in range(20):
        ids = [step % 5, (step * 3) % 4, step % 5]
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.square(tf.gather(table.value, ids) - vector.value))
        grads = tape.gradient(loss, [table.value, vector.value])
        before = [each.numpy() for each in tables]
        optimizer.apply([tf.convert_to_tensor(each) for each in grads], [table, vector])
        for each, old in zip(tables if lazy else [], before):
            old[ids] = each.numpy()[ids]
            each.assign(old)
    return [flat(table), flat(vector)]


def optimizers():
    for name, options in OPTIMIZERS:
        lazy, dense = train(name, options, True), train(name, options, False)
        yield {"name": name, "options": options, "lazy": lazy, "dense": dense}


def schedules():
    for name, args, options in [
        ("exponentialDecay", [0.1, 4, 0.5], {}),
        ("exponentialDecay", [0.1, 4, 0.5], {"staircase": True}),
        ("inverseTimeDecay", [0.1, 4, 0.5], {"staircase": True}),
        ("polynomialDecay", [0.1, 4], {}),
        ("polynomialDecay", [0.1, 4], {"endLearningRate": 0.01, "power": 2, "cycle": True}),
        ("cosineDecay", [0.1, 8], {}),
        ("cosineDecay", [0.01, 5], {"alpha": 0.1, "warmupTarget": 0.2, "warmupSteps": 3}),
        ("piecewiseConstantDecay", [[2, 5], [1.0, 0.5, 0.1]], {}),
    ]:
        make = getattr(keras.optimizers.schedules, name[0].upper() + name[1:])
        rates = flat(tf.stack([make(*args, **snake(options))(step) for step in range(11)]))
        yield {"name": name, "args": [*args, options], "rates": rates}


def initializers():
    names = "randomUniform randomNormal truncatedNormal varianceScaling glorotUniform glorotNormal"
    for name in (names + " heUniform heNormal lecunUniform lecunNormal").split():
        make = getattr(keras.initializers, name[0].upper() + name[1:])
        yield {"name": name, "values": flat(make(seed=5)([2, 1, 3]))}


def sampled_losses():
    for name in ["nceLoss", "sampledSoftmaxLoss"]:
        for labels in [[[1], [7], [0]], [[1, 2], [7, 0], [3, 4]]]:
            for remove in [False, True]:
                tf.random.set_seed(1)
                loss = getattr(tf.nn, next(iter(snake({name: None}))))(
                    wave([9, 4], 0), wave([9], 1), tf.constant(labels, tf.int64), wave([3, 4], 2),
                    5, 9, len(labels[0]), remove_accidental_hits=remove,
                    sampled_values=tf.random.log_uniform_candidate_sampler(
                        labels, len(labels[0]), 5, True, 9, seed=2),
                )  # fmt: skip
                options = {"removeAccidentalHits": remove}
                yield {"name": name, "labels": labels, "options": options, "loss": flat(loss)}


def main():
    FOLDER.mkdir(exist_ok=True)
    for cases in [random_ops, optimizer_ops, optimizers, schedules, initializers, sampled_losses]:
        lines = [json.dumps(case, separators=(",", ":")) + "\n" for case in cases()]
        path = FOLDER / f"{cases.__name__.replace('_', '-')}.jsonl"
        path.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
