"""Writes tests/fixtures/training/fine_tuning*: a SavedModel with every kind of control flow, and
TensorFlow's gradients through each of its signatures. conditionals_v1* is the same for TensorFlow 1."""

import json
import math
import pathlib
import shutil

import numpy as np
import tensorflow as tf

FOLDER = pathlib.Path(__file__).resolve().parents[2] / "tests/fixtures/training"
INPUTS = [[2, 0, 2, 4], [1], [3, 3]]
STEPS = 5
LEARNING_RATE = 0.05


def wave(name, shape, phase):
    values = np.sin(np.arange(math.prod(shape)) * 1.7 + phase).reshape(shape)
    return tf.Variable(values / 2, dtype=tf.float32, name=name)


class Model(tf.Module):
    def __init__(self):
        self.table = wave("embedding/table", [5, 3], 0)
        self.kernel = wave("cell/kernel", [3, 3], 1)
        self.bias = wave("cell/bias", [3], 2)
        # As in an export from Keras 3.
        self.idle_copy = wave("cell/bias", [3], 2)

    @tf.function(input_signature=[tf.TensorSpec([None, 3])])
    def cell(self, x):
        return tf.tanh(x @ self.kernel + self.bias)

    def calls(self, ids):
        return self.cell(self.cell(tf.gather(self.table, ids)))

    def conditional(self, ids):
        return tf.cond(ids[0] > 1, lambda: self.calls(ids), lambda: self.bias[None] * 3)

    def switch(self, ids):
        branches = [lambda: self.kernel, lambda: tf.gather(self.table, ids), lambda: self.calls(ids)]
        return tf.switch_case(ids[0], branches + [lambda: tf.sin(self.kernel)])

    def recurrent(self, ids):
        inputs = tf.TensorArray(tf.float32, tf.size(ids)).unstack(tf.gather(self.table, ids))

        def step(i, state, outputs):
            state = self.cell(state + inputs.read(i))
            return i + 1, state, outputs.write(i, state[0])

        start = [0, tf.zeros([1, 3]), tf.TensorArray(tf.float32, tf.size(ids))]
        return tf.while_loop(lambda i, *_: i < tf.size(ids), step, start)[2].stack()

    def nested(self, ids):
        def inner(j, state):
            return j + 1, tf.cond(j % 2 == 0, lambda: self.cell(state), lambda: state * state)

        def outer(i, state):
            state += tf.gather(self.table, ids[i])
            return i + 1, tf.while_loop(lambda j, _: j < ids[i], inner, [0, state])[1]

        return tf.while_loop(lambda i, _: i < tf.size(ids), outer, [0, tf.zeros([1, 3])])[1]


def loss_and_gradients(function, ids, variables):
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(tf.square(function(tf.constant(ids)) - 1))
    gradients = tape.gradient(loss, variables, unconnected_gradients="zero")
    return float(loss), [tf.convert_to_tensor(each) for each in gradients]


def describe(name):
    model = Model()
    function = getattr(model, name)
    variables = [model.table, model.kernel, model.bias]
    runs = []
    for ids in INPUTS:
        loss, gradients = loss_and_gradients(function, ids, variables)
        flat = [each.numpy().ravel().tolist() for each in gradients]
        runs.append({"ids": ids, "loss": loss, "gradients": flat})
    losses = []
    for step in range(STEPS):
        loss, gradients = loss_and_gradients(function, INPUTS[step % len(INPUTS)], variables)
        losses.append(loss)
        for variable, gradient in zip(variables, gradients):
            variable.assign_sub(LEARNING_RATE * gradient)
    return {"signature": name, "runs": runs, "learningRate": LEARNING_RATE, "losses": losses}


def write_first_generation():
    """A GraphDef with nested Switch and Merge nodes over a reference variable, and its gradients."""
    v1 = tf.compat.v1
    v1.disable_control_flow_v2()
    with tf.Graph().as_default() as graph, v1.Session() as session:
        x = v1.placeholder(tf.float32, [], name="x")
        noisy = v1.placeholder_with_default(False, [], name="noisy")
        weight = v1.Variable(2.0, name="weight", use_resource=False)

        def if_positive():
            return tf.cond(x > 1, lambda: x * x * weight, lambda: tf.sin(x)), x * weight

        first, second = tf.cond(x > 0, if_positive, lambda: (tf.constant(7.0), tf.exp(x)))
        total = first + second
        y = tf.identity(tf.cond(noisy, lambda: tf.random.uniform([]), lambda: total), name="y")
        encoded = graph.as_graph_def().SerializeToString(deterministic=True)
        session.run(weight.initializer)
        fetches = [y, *tf.gradients(y, [x, weight])]
        runs = [[at, *map(float, session.run(fetches, {x: at}))] for at in [3, 0.5, -1]]
    (FOLDER / "conditionals_v1.pb").write_bytes(encoded)
    (FOLDER / "conditionals_v1.jsonl").write_text("".join(json.dumps(run) + "\n" for run in runs))


def main():
    names = ["calls", "conditional", "switch", "recurrent", "nested"]
    model = Model()
    spec = [tf.TensorSpec([None], tf.int32, "ids")]
    signatures = {
        name: tf.function(getattr(model, name), input_signature=spec, autograph=False)
        for name in names
    }
    path = FOLDER / "fine_tuning_model"
    shutil.rmtree(path, ignore_errors=True)
    tf.saved_model.save(model, str(path), signatures)
    (path / "fingerprint.pb").unlink()
    lines = [json.dumps(describe(name)) + "\n" for name in names]
    (FOLDER / "fine_tuning.jsonl").write_text("".join(lines))
    write_first_generation()


if __name__ == "__main__":
    main()
