"""Writes proto/op_signatures.txtpb from the op registry of the installed TensorFlow 2.19.

Only facts are kept: names, types, defaults, constraints and flags. Run it from any folder.
"""

import pathlib
import re

import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework import op_def_pb2
from tensorflow.python.client import pywrap_tf_session

OUTPUT = pathlib.Path(__file__).resolve().parents[2] / "proto" / "op_signatures.txtpb"
HEADER = """\
# An OpList of TensorFlow 2.19's op signatures, and two of TensorFlow.js, one op to a line.
# Written by scripts/tensorflow/extract_op_signatures.py: change that script, not this file.
"""

ACCELERATOR_ONLY = re.compile(r"TPU|Tpu|Xla|Mkl|Infeed|Outfeed|Prelinearize|SparseCore|_Nccl")

# Ops that saved graphs and instantiated functions hold, though the rules below would drop them.
ALWAYS_WANTED = {
    "HostConst",
    "XlaCallModule",  # How JAX exports to any device.
    "XlaDynamicSlice",
    "XlaDynamicUpdateSlice",  # What keras.ops.slice_update writes.
    "_Arg",
    "_ArrayToList",
    "_FusedBatchNormEx",
    "_FusedConv2D",
    "_FusedDepthwiseConv2dNative",
    "_FusedMatMul",
    "_ListToArray",
    "_Retval",
}

# The TensorFlow.js converter writes Prelu without T, hence the default.
PRELU = """
name: "Prelu"
input_arg { name: "x" type_attr: "T" }
input_arg { name: "alpha" type_attr: "T" }
output_arg { name: "output" type_attr: "T" }
attr {
  name: "T"
  type: "type"
  default_value { type: DT_FLOAT }
  allowed_values { list { type: [DT_HALF, DT_BFLOAT16, DT_FLOAT, DT_DOUBLE] } }
}
"""


def registered_ops():
    buffer = pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList())
    return {op.name: op for op in op_def_pb2.OpList.FromString(buffer).op}


def is_wanted(name):
    if name in ALWAYS_WANTED:
        return True
    if name.startswith("_"):
        return False
    # Ops with no Python wrapper are TensorFlow's own test fixtures and add-ons.
    return hasattr(tf.raw_ops, name) and not ACCELERATOR_ONLY.search(name)


def find_attr(op, name):
    return next(attr for attr in op.attr if attr.name == name)


def tfjs_fused_depthwise(ops):
    """TensorFlow's fused op under another name, with the padding of the convolution it replaces."""
    op = op_def_pb2.OpDef()
    op.CopyFrom(ops["_FusedDepthwiseConv2dNative"])
    op.name = "FusedDepthwiseConv2dNative"
    depthwise = ops["DepthwiseConv2dNative"]
    find_attr(op, "padding").CopyFrom(find_attr(depthwise, "padding"))
    op.attr.append(find_attr(depthwise, "explicit_paddings"))
    return op


def accept_older_fused_conv(op):
    """Older graphs, many TensorFlow.js models among them, have no TArgs: args is num_args * T."""
    args = next(arg for arg in op.input_arg if arg.name == "args")
    args.type_list_attr, args.type_attr, args.number_attr = "", "T", "num_args"
    types = find_attr(op, "TArgs")
    types.minimum = 0
    types.default_value.list.SetInParent()


def strip_prose(op):
    op.ClearField("summary")
    op.ClearField("description")
    if op.HasField("deprecation"):
        op.deprecation.ClearField("explanation")
    for attr in op.attr:
        attr.ClearField("description")
    for arg in [*op.input_arg, *op.output_arg]:
        arg.ClearField("description")
        arg.ClearField("experimental_full_type")


def main():
    ops = registered_ops()
    accept_older_fused_conv(ops["_FusedConv2D"])
    wanted = [op for name, op in ops.items() if is_wanted(name)]
    wanted += [text_format.Parse(PRELU, op_def_pb2.OpDef()), tfjs_fused_depthwise(ops)]
    lines = []
    for op in sorted(wanted, key=lambda op: op.name):
        strip_prose(op)
        lines.append(f"op {{ {text_format.MessageToString(op, as_one_line=True)} }}\n")
    OUTPUT.write_text(HEADER + "".join(lines), encoding="utf-8")
    print(f"Wrote {len(lines)} ops to {OUTPUT}")


if __name__ == "__main__":
    main()
