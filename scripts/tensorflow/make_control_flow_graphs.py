"""Writes tests/fixtures/graphs/collatz_*: one program in both generations of control flow."""

import json
import pathlib

import tensorflow.compat.v1 as tf

FOLDER = pathlib.Path(__file__).resolve().parents[2] / "tests/fixtures/graphs"
STARTS = [1, 2, 7, 27]


def build_model():
    """`steps` counts the Collatz steps from `start` to 1. `total` sums them over 1 to `start`."""

    def count_steps(first):
        def step(n, count):
            return tf.cond(tf.equal(n % 2, 0), lambda: n // 2, lambda: 3 * n + 1), count + 1

        return tf.while_loop(lambda n, _: tf.not_equal(n, 1), step, [first, 0])[1]

    start = tf.placeholder(tf.int32, [], name="start")
    tf.identity(count_steps(start), name="steps")
    _, total = tf.while_loop(
        lambda n, _: n <= start, lambda n, sum: (n + 1, sum + count_steps(n)), [1, 0]
    )
    tf.identity(total, name="total")


def main():
    tf.disable_eager_execution()
    answers = {}
    for name, choose in [("v1", tf.disable_control_flow_v2), ("v2", tf.enable_control_flow_v2)]:
        choose()
        with tf.Graph().as_default() as graph, tf.Session() as session:
            build_model()
            encoded = graph.as_graph_def().SerializeToString(deterministic=True)
            (FOLDER / f"collatz_{name}.pb").write_bytes(encoded)
            answers[name] = [
                [start, *map(int, session.run(["steps:0", "total:0"], {"start:0": start}))]
                for start in STARTS
            ]
    (FOLDER / "collatz.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    main()
