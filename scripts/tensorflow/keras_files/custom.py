"""Models with code of their own, which tests/api/keras/custom-objects.test.ts supplies again."""

import tensorflow as tf

from models.recording import real


def halve(x):
    return x / 2


def shift(x, by_how_much):
    return x + by_how_much


def custom_code(keras):
    layers = keras.layers

    @keras.saving.register_keras_serializable("Mine")
    class Block(layers.Layer):
        def __init__(self, inner_units, **options):
            super().__init__(**options)
            self.inner_units = inner_units
            self.feed_forward = keras.Sequential([layers.Dense(inner_units), layers.Dense(3)])
            self.last_step = layers.Dense(3, "tanh")

        def build(self, shape):
            self.gain = self.add_weight(name="gain", shape=shape[-1:])

        def call(self, x):
            return self.last_step(self.feed_forward(x)) * self.gain

        def get_config(self):
            return {**super().get_config(), "inner_units": self.inner_units}

    class Power(layers.Layer):
        def call(self, x):
            return x**2

        def get_config(self):
            return {**super().get_config(), "exponent": 2}

    steps = [
        layers.Dense(3, halve),
        Block(3),
        layers.Lambda(lambda x: tf.negative(x), output_shape=(3,), name="flip"),
        layers.Lambda(shift, arguments={"by_how_much": 0.25}, name="moved"),
        layers.TimeDistributed(Power()),
    ]
    steps.insert(-1, layers.Reshape((3, 1)))
    return keras.Sequential([keras.Input((3,)), *steps]), real(2, 3)


def subclassed(keras):
    class Regressor(keras.Model):
        def __init__(self, **options):
            super().__init__(**options)
            self.dense = keras.layers.Dense(1)

        def call(self, x):
            return self.dense(x)

    model = Regressor()
    model(real(2, 3))
    return model, real(2, 3)
