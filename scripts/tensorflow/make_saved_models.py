"""Writes tests/fixtures/saved/tensorflow: small SavedModels and checkpoints, with their answers."""

import json
import os
import pathlib
import shutil

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
FOLDER = pathlib.Path(__file__).resolve().parents[2] / "tests/fixtures/saved/tensorflow"
DTYPES = """float16 bfloat16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool
complex64 complex128""".split()
random = np.random.default_rng(0)


def weights(*shape):
    return random.normal(size=shape).astype(np.float32)


class Recurrent(tf.Module):
    """Reads variables within calls, a loop and a conditional, and counts its own calls."""

    def __init__(self):
        self.table = tf.Variable(weights(6, 3), name="embedding/table")
        self.kernel = tf.Variable(weights(3, 3), name="cell/kernel")
        self.calls = tf.Variable(0, name="calls", trainable=False)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32, "ids")])
    def encode(self, ids):
        state = tf.zeros([1, 3])
        for i in tf.range(tf.size(ids)):
            state = tf.tanh(state @ self.kernel + tf.gather(self.table, ids[i]))
        if tf.size(ids) > 2:
            state = state @ self.kernel
        return {"state": state}

    @tf.function(input_signature=[])
    def count(self):
        return {"calls": self.calls.assign_add(1)}


class Words(tf.Module):
    """Has a table that is filled from an asset."""

    def __init__(self, vocabulary):
        lines = tf.lookup.TextFileIndex
        file = tf.lookup.TextFileInitializer(
            vocabulary, tf.string, lines.WHOLE_LINE, tf.int64, lines.LINE_NUMBER
        )
        self.ids = tf.lookup.StaticHashTable(file, 0)
        self.scores = tf.Variable([0.0, 1.5, -2.0], name="scores")

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "words")])
    def score(self, words):
        return {"scores": tf.gather(self.scores, self.ids.lookup(words))}


def write_second_generation():
    model = Recurrent()
    signatures = {"serving_default": model.encode, "count": model.count}
    tf.saved_model.save(model, "recurrent", signatures)
    tf.train.Checkpoint(table=model.table, kernel=model.kernel).write("objects/ckpt")
    vocabulary = pathlib.Path("vocabulary.txt")
    vocabulary.write_text("?\ngood\nbad\n")
    words = Words(str(vocabulary))
    tf.saved_model.save(words, "words", words.score)
    vocabulary.unlink()
    return {
        "table": model.table.numpy().tolist(),
        "state": model.encode([4, 0, 2])["state"].numpy().tolist(),
    }


def write_first_generation():
    with v1.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [None, 2], name="x")
        kernel = v1.Variable([[1.0], [2.0]], name="kernel", use_resource=False)
        bias = v1.Variable([0.5], name="bias", use_resource=False)
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, "linear", {"x": x}, {"y": x @ kernel + bias})


def write_every_dtype():
    with v1.Graph().as_default(), v1.Session() as session:
        for dtype in DTYPES:
            v1.Variable(tf.cast([[0, 1, 2], [3, 4, 100]], dtype), name=dtype)
        v1.Variable(["", "é\n", "text"], name="string")
        v1.get_variable(
            "partitioned",
            shape=[5, 2],
            initializer=lambda shape, dtype, partition_info: (
                tf.reshape(tf.range(np.prod(shape), dtype=dtype), shape)
                + 2 * partition_info.var_offset[0]
            ),
            partitioner=v1.fixed_size_partitioner(2),
        )
        session.run(v1.global_variables_initializer())
        v1.train.Saver(save_relative_paths=True).save(
            session, "dtypes/model", global_step=7, write_meta_graph=False
        )


def main():
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    os.chdir(FOLDER)
    pathlib.Path("recurrent.json").write_text(json.dumps(write_second_generation()) + "\n")
    write_first_generation()
    write_every_dtype()


if __name__ == "__main__":
    main()
