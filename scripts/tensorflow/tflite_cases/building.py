"""Builds .tflite files through the schema, for what the converter will not write."""

import flatbuffers
import numpy as np
from flatbuffers import flexbuffers
from tensorflow.lite.python import schema_py_generated as schema

from tflite_cases.recording import floats, levels, record, seed


def table(kind, **fields):
    made = getattr(schema, kind + "T")()
    for name, value in fields.items():
        assert hasattr(made, name), name
        setattr(made, name, value)
    return made


class Builder:
    """Tensors are their indices in the current subgraph. An array in their place is a constant."""

    def __init__(self):
        self.model = table(
            "Model", version=3, operatorCodes=[], subgraphs=[], buffers=[table("Buffer")]
        )
        self.feeds = []
        self.main = self.subgraph()

    def subgraph(self):
        self.current = table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self.model.subgraphs.append(self.current)
        return self.current

    def tensor(self, shape=(), dtype="float32", scale=None, zero=0, axis=0, data=None, **fields):
        tensors = self.current.tensors
        kind = getattr(schema.TensorType, str(dtype).upper())
        fields.setdefault("name", f"t{len(tensors)}")
        tensors.append(table("Tensor", shape=list(shape), type=kind, **fields))
        if scale is not None:
            scales = np.atleast_1d(scale).tolist()
            tensors[-1].quantization = table(
                "QuantizationParameters",
                scale=scales,
                zeroPoint=[zero] * len(scales),
                quantizedDimension=axis,
            )
        if data is not None:
            tensors[-1].buffer = len(self.model.buffers)
            self.model.buffers.append(table("Buffer", data=np.frombuffer(data.tobytes(), np.uint8)))
        return len(tensors) - 1

    def constant(self, value, **more):
        return self.tensor(value.shape, value.dtype, data=value, **more)

    def argument(self, *args, **more):
        self.current.inputs.append(self.tensor(*args, **more))
        return self.current.inputs[-1]

    def input(self, value, **more):
        self.feeds.append(value)
        return self.argument(value.shape, value.dtype, **more)

    def output(self, *args, **more):
        self.current.outputs.append(self.tensor(*args, **more))
        return self.current.outputs[-1]

    def state(self, *shape, **more):
        return self.tensor(shape, isVariable=True, **more)

    def op(self, name, inputs, /, outputs=None, options=None, custom=None, version=1, **fields):
        """Without `outputs`, it gives one float output of the subgraph."""
        code = getattr(schema.BuiltinOperator, "CUSTOM" if custom is not None else name)
        self.model.operatorCodes.append(
            table(
                "OperatorCode",
                builtinCode=code,
                deprecatedBuiltinCode=min(code, 127),
                version=version,
            )
        )
        indices = [
            self.constant(x) if isinstance(x, np.ndarray) else -1 if x is None else x
            for x in inputs
        ]
        outputs = [self.output()] if outputs is None else outputs
        made = table(
            "Operator",
            opcodeIndex=len(self.model.operatorCodes) - 1,
            inputs=indices,
            outputs=outputs,
        )
        if custom is not None:
            self.model.operatorCodes[-1].customCode = name
            made.customOptions = list(
                flexbuffers.Dumps(custom) if isinstance(custom, dict) else custom.tobytes()
            )
        if options:
            later = "" if hasattr(schema.BuiltinOptions, options) else "2"
            setattr(
                made,
                f"builtinOptions{later}Type",
                getattr(getattr(schema, f"BuiltinOptions{later}"), options),
            )
            setattr(made, f"builtinOptions{later}", table(options, **fields))
        self.current.operators.append(made)
        return outputs[0] if outputs else None

    def file(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def ints(*values, dtype=np.int32):
    return np.array(values, dtype)


def scalar(value, dtype=np.float32):
    return np.array(value, dtype)


def built(name, make, *args):
    seed(name)
    builder = Builder()
    make(builder, *args)
    return builder


def case(*variants, runs=1, **settings):
    """For a function that is given a Builder and a variant. Later runs get other inputs."""

    def add(make):
        for variant in variants or [None]:
            name = make.__name__ + (f" ({variant})" if variant else "")
            builder = built(name, make, *([variant] if variant else []))
            others = [
                [
                    floats(*x.shape) if x.dtype == np.float32 else levels(*x.shape, dtype=x.dtype)
                    for x in builder.feeds
                ]
                for _ in range(runs - 1)
            ]
            record(name, builder.file(), [builder.feeds, *others], **settings)
        return make

    return add
