"""Writes tests/fixtures/training/custom_gradients*: SavedModels that use tf.custom_gradient, with
and without the gradient functions, and TensorFlow's gradients for each signature."""

import json
import pathlib
import shutil

import tensorflow as tf

FOLDER = pathlib.Path(__file__).resolve().parents[2] / "tests/fixtures/training"
INPUT = [0.5, -1.25, 2.0]


@tf.custom_gradient
def reversed_gradient(x):
    return tf.identity(x), lambda dy: -3 * dy


@tf.custom_gradient
def odd_exp(x):
    y = tf.exp(x)
    return y, lambda dy: dy * (y + x)


@tf.custom_gradient
def mix(a, ignored, b):
    return (a * b, a + ignored), lambda first, second: (first * 2 + second * b, None, first * a * 5)


@tf.custom_gradient
def pick(x, ids):
    return tf.gather(x, ids), lambda dy: (tf.IndexedSlices(dy * 7, ids, tf.shape(x)), None)


class Model(tf.Module):
    def __init__(self):
        self.weight = tf.Variable([1.5, -2.0, 0.25], name="weight")
        self.offset = tf.constant([4.0, 5.0, 6.0])

    def plain(self, x):
        return reversed_gradient(x * self.weight)

    def captures(self, x):
        return odd_exp(x) * self.weight

    def several(self, x):
        first, second = mix(x, x * x, x * self.weight)
        return first + second * 3 + mix(x, x, x * 2)[1]

    def sparse(self, x):
        return pick(x * self.weight, tf.constant([2, 0, 2]))

    def outside(self, x):
        @tf.custom_gradient
        def scale(x):
            def gradient(dy, variables):
                return dy * self.offset * self.weight, [dy * x * 9]

            return x * self.weight + self.offset, gradient

        return scale(x)

    def conditional(self, x):
        return tf.cond(x[0] > 0, lambda: self.captures(x), lambda: x)

    def loop(self, x):
        scale = x * self.weight

        @tf.custom_gradient
        def step(y):
            return y / 2, lambda dy: dy * scale

        return tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, step(y)), (0, scale))[1]

    def silu(self, x):
        return tf.nn.silu(x * self.weight)


def save(name, names, **options):
    model = Model()
    spec = [tf.TensorSpec([3], name="x")]
    signatures = {
        name: tf.function(getattr(model, name), input_signature=spec, autograph=False)
        for name in names
    }
    path = FOLDER / name
    shutil.rmtree(path, ignore_errors=True)
    tf.saved_model.save(model, str(path), signatures, tf.saved_model.SaveOptions(**options))
    (path / "fingerprint.pb").unlink()


def differentiate(model, run):
    x = tf.constant(INPUT)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = run(x)
    gradients = tape.gradient(y, [x, model.weight])
    return [tf.convert_to_tensor(each).numpy().tolist() for each in gradients]


def main():
    names = ["plain", "captures", "several", "sparse", "outside", "conditional", "loop", "silu"]
    save("custom_gradients_model", names)
    # Eagerly, since TensorFlow fails on some of these in a function.
    model = Model()
    cases = [[name, INPUT, *differentiate(model, getattr(model, name))] for name in names]
    (FOLDER / "custom_gradients.jsonl").write_text("".join(json.dumps(c) + "\n" for c in cases))

    save("custom_gradients_unsaved_model", ["plain"], experimental_custom_gradients=False)


if __name__ == "__main__":
    main()
