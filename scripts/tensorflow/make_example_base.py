"""Writes examples/strokes.keras, the base for examples/transfer-learning.mjs.

It is a small convolutional net that tells which of eight ways a stroke in a noisy picture runs.
"""

import pathlib

import keras
import numpy as np
from keras import layers

SIZE, DIRECTIONS, COUNT = 16, 8, 4000

keras.utils.set_random_seed(1)
labels = np.random.randint(DIRECTIONS, size=COUNT)
angles = (labels * np.pi / DIRECTIONS)[:, None, None]
ys, xs = np.mgrid[:SIZE, :SIZE][:, None] - np.random.uniform(4, SIZE - 4, (2, COUNT, 1, 1))
strokes = np.abs(xs * np.sin(angles) - ys * np.cos(angles)) < 0.8
pictures = (strokes + np.random.uniform(0, 0.2, strokes.shape))[..., None]

model = keras.Sequential(
    [
        keras.Input((SIZE, SIZE, 1), name="picture"),
        layers.Conv2D(8, 3, use_bias=False),
        layers.BatchNormalization(momentum=0.9),
        layers.ReLU(),
        layers.Conv2D(24, 3, strides=2, activation="relu"),
        layers.GlobalMaxPooling2D(name="pool"),
        layers.Dense(DIRECTIONS, activation="softmax"),
    ],
    name="strokes",
)
# Trained through a wrapper, so that the file has no optimizer.
trainer = keras.Sequential([model])
trainer.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
trainer.fit(pictures, labels, epochs=4, verbose=2)
model.save(pathlib.Path(__file__).parents[2] / "examples/strokes.keras")
