"""Exports a model of make_bench_models.py in the other precisions.

Usage: make_bench_precisions.py mobilenet_v2|encoder FOLDER

Writes SavedModels in mixed_float16 and mixed_bfloat16, and quantized.tflite: MobileNetV2 in int8,
the encoder in dynamic range. The encoder is also exported after Keras's quantize('int8'). Beside
each is NAME.bin, with what TensorFlow or its interpreter gives for the input of make_bench_models.py.
"""

import pathlib
import sys

import keras
import numpy as np
import tensorflow as tf
from make_bench_models import RANDOM, build, to_tflite


def with_policy(model, policy):
    def clone(layer):
        return type(layer).from_config({**layer.get_config(), "dtype": policy})

    mixed = keras.models.clone_model(model, clone_function=clone)
    mixed.set_weights(model.get_weights())
    return keras.Model(mixed.input, keras.layers.Identity(dtype="float32")(keras.ops.cast(mixed.output, "float32")))


def interpret(content, x):
    interpreter = tf.lite.Interpreter(model_content=content)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def main(name, folder):
    model, x = build(name)
    folder.mkdir(parents=True, exist_ok=True)

    def record(variant, output):
        (folder / f"{variant}.bin").write_bytes(np.asarray(output, "<f4").tobytes())

    def export(variant, exported):
        exported.export(str(folder / variant), verbose=False)
        record(variant, exported(x))

    settings = {"optimizations": [tf.lite.Optimize.DEFAULT]}
    if name == "mobilenet_v2":
        samples = [[RANDOM.uniform(-1, 1, x.shape).astype(np.float32)] for _ in range(8)]
        settings["representative_dataset"] = lambda: samples
    content = to_tflite(model, x.shape, **settings)
    (folder / "quantized.tflite").write_bytes(content)
    record("quantized.tflite", interpret(content, x))

    for policy in ("mixed_float16", "mixed_bfloat16"):
        export(policy, with_policy(model, policy))
    if name == "encoder":
        model.quantize("int8")
        export("int8", model)


if __name__ == "__main__":
    main(sys.argv[1], pathlib.Path(sys.argv[2]))
