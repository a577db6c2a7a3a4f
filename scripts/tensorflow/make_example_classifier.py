"""Writes the model and the photo of examples/photo.

The model tells brick, grass and gravel apart. It learns from the left parts of three CC0 photos in
scikit-image's sample data, and the example's photo is cut from a part that it has not seen.
Usage: make_example_classifier.py FOLDER, where that is the package's skimage/data.
"""

import pathlib
import sys

import keras
import numpy as np
import tensorflow as tf
from keras import layers

NAMES, SIZE, SEEN, COUNT = ["brick", "grass", "gravel"], 64, 352, 900
FOLDER = pathlib.Path(__file__).parents[2] / "examples/photo"

keras.utils.set_random_seed(1)
photos = [tf.io.decode_png((pathlib.Path(sys.argv[1]) / f"{name}.png").read_bytes(), 3) for name in NAMES]


def patches(columns, count):
    labels = np.arange(count) % len(NAMES)
    pictures = []
    for label in labels:
        side = np.random.randint(96, 161)
        patch = tf.image.resize(tf.image.random_crop(photos[label][:, columns], [side, side, 3]), [SIZE, SIZE])
        pictures.append(np.rot90(patch, np.random.randint(4)) * np.random.uniform(0.7, 1.2))
    return np.stack(pictures), labels


model = keras.Sequential(
    [
        keras.Input((SIZE, SIZE, 3), name="picture"),
        layers.Rescaling(1 / 64, offset=-2),
        layers.Conv2D(8, 3, strides=2, activation="relu"),
        layers.Conv2D(16, 3, strides=2, activation="relu"),
        layers.GlobalAveragePooling2D(),
        layers.Dense(len(NAMES), activation="softmax"),
    ],
    name="ground",
)
# Trained through a wrapper, so that the file has no optimizer.
trainer = keras.Sequential([model])
trainer.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["accuracy"])
trainer.fit(*patches(slice(SEEN), COUNT), validation_data=patches(slice(SEEN, None), 150), epochs=15, verbose=2)
model.save(FOLDER / "ground.keras")
photo = photos[NAMES.index("gravel")][200:328, SEEN + 16 : SEEN + 144]
(FOLDER / "photo.jpg").write_bytes(tf.io.encode_jpeg(photo, quality=80).numpy())
