"""Runs the converter on a function, and records the result."""

import numpy as np
import tensorflow as tf

from tflite_cases.recording import record, seed

OPS = tf.lite.OpsSet
TOLERANCES = {
    "dynamic range": {"share": 0.01},
    "int8": {"steps": 2},
    "uint8": {"steps": 2},
    "int16": {"steps": 64},
}
EVERY_PRECISION = ["float32", "float16", *TOLERANCES]


def convert(functions, module, precision="float32", examples=()):
    converter = tf.lite.TFLiteConverter.from_concrete_functions(functions, module)
    converter.exclude_conversion_metadata = True
    if precision == "flex":
        converter.target_spec.supported_ops = [OPS.TFLITE_BUILTINS, OPS.SELECT_TF_OPS]
    elif precision != "float32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if precision == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if "int" in precision:
        wide = OPS.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        converter.representative_dataset = lambda: iter(examples)
        converter.target_spec.supported_ops = [
            wide if precision == "int16" else OPS.TFLITE_BUILTINS_INT8
        ]
        converter.inference_input_type = converter.inference_output_type = tf.as_dtype(precision)
    return converter.convert()


def as_levels(file, inputs):
    def quantize(detail, x):
        scale, zero = detail["quantization"]
        return (np.round(x / scale) + zero).clip(
            np.iinfo(detail["dtype"]).min, np.iinfo(detail["dtype"]).max
        )

    details = tf.lite.Interpreter(model_content=file).get_input_details()
    ordered = [(each, inputs[int(each["name"].split(":")[0][-1])]) for each in details]
    return [
        quantize(each, x).astype(each["dtype"]) if each["quantization"][0] else x
        for each, x in ordered
    ]


def case(*precisions, free=(), **tolerances):
    """For a function of a module that returns what to convert, and then the inputs of each run."""

    def add(make):
        for precision in precisions or ["float32"]:
            seed(make.__name__)
            module = tf.Module()
            compute, *runs = make(module)
            specs = [
                tf.TensorSpec(
                    [None if at in free else n for at, n in enumerate(x.shape)],
                    tf.constant(x).dtype,
                    f"x{i}",
                )
                for i, x in enumerate(runs[0])
            ]
            file = convert(
                [tf.function(compute).get_concrete_function(*specs)], module, precision, runs
            )
            given = [as_levels(file, inputs) for inputs in runs]
            record(
                f"{make.__name__} ({precision})",
                file,
                given,
                **{**TOLERANCES.get(precision, {}), **tolerances},
            )

    return add
