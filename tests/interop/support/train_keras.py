"""Trains models in Keras 3. Reads the jobs as JSON, and prints the logs of each step of each."""

import json
import sys
import warnings

import keras
import numpy as np
from keras import layers


def convolutional():
    return keras.Sequential(
        [
            keras.Input((8, 8, 2)),
            layers.Conv2D(4, 3, padding="same", use_bias=False, kernel_regularizer="l2"),
            layers.BatchNormalization(momentum=0.8),
            layers.ReLU(),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dense(3, activation="softmax"),
        ]
    )


def recurrent():
    return keras.Sequential(
        [
            keras.Input((None,), dtype="int32"),
            layers.Embedding(31, 4, mask_zero=True),
            layers.LSTM(5, return_sequences=True),
            layers.Dense(3, activation="softmax"),
        ]
    )


def attention():
    x = keras.Input((5, 4))
    attended = layers.MultiHeadAttention(2, 3, use_bias=False)(x, x, use_causal_mask=True)
    normal = layers.LayerNormalization()(layers.Add()([x, attended]))
    pooled = layers.GlobalAveragePooling1D()(normal)
    return keras.Model(x, layers.Dense(3, activation="softmax")(pooled))


def train(model, batches):
    arrays = lambda batch: [np.array(batch[key]) for key in ["x", "y", "sampleWeight"]]
    logs = [model.train_on_batch(*arrays(each), return_dict=True) for each in batches]
    return [{key: float(np.sum(value)) for key, value in each.items()} for each in logs]


def from_weights(name, weights, batches, path):
    model = globals()[name]()
    model.set_weights([np.array(each) for each in weights])
    optimizer = keras.optimizers.Adam(0.01)
    model.compile(optimizer, "sparse_categorical_crossentropy", weighted_metrics=["accuracy"])
    logs = train(model, batches)
    model.save(path)
    return logs


def from_file(batches, path):
    # Keras only warns of an optimizer's state that does not fit.
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*optimizer.*")
        model = keras.saving.load_model(path)
    return train(model, batches)


jobs = json.load(sys.stdin)
print(json.dumps([(from_weights if "name" in job else from_file)(**job) for job in jobs]))
