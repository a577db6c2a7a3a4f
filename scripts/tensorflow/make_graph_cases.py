"""Writes tests/fixtures/graph-cases.jsonl.gz: small graphs of the ops around a model's network, each
with what TensorFlow computes for it, or the code of its error."""

import base64
import gzip
import json
import pathlib
import sys
from unittest import mock

sys.dont_write_bytecode = True

import numpy as np
import tensorflow as tf
from keras import layers
from keras.src.backend.tensorflow.rnn import _cudnn_gru, _cudnn_lstm
from tensorflow.compiler.tf2xla.python import xla

from models.recording import encode, example, feature, real

OUTPUT = pathlib.Path(__file__).resolve().parents[2] / "tests/fixtures/graph-cases.jsonl.gz"
TEXTS = ["", " Hello,  World ", "naïve ΟΔΟΣ straße", "猫😀\tİ", "a,b,,c," * 20]
BROKEN = [b"a\xffb", b"\xe2\x82", b"\xed\xa0\x80x", b"\x01ok"]
raw, strings, io = tf.raw_ops, tf.strings, tf.io
cases = []


def case(name, function, equivalent=None):
    """`equivalent` gives the answer for a function that TensorFlow cannot run on a CPU."""
    traced = tf.function(function, autograph=False).get_concrete_function()
    graph = traced.graph.as_graph_def().SerializeToString(deterministic=True)
    record = {"name": name, "graph": base64.b64encode(graph).decode()}
    record["fetches"] = [output.name for output in traced.outputs]
    try:
        record["outputs"] = [encode(y) for y in tf.nest.flatten((equivalent or traced)(), expand_composites=True)]
    except tf.errors.OpError as error:
        record["error"] = error.error_code
    cases.append(record)


def longs(values):
    return tf.constant(values, tf.int64)


def text():
    numbers = [0.0, -1.5, 1e10, 1 / 3, np.inf, np.nan]
    case("hashes", lambda: [strings.to_hash_bucket_fast(TEXTS, 2**62), strings.to_hash_bucket(TEXTS, 2**62)])
    case("keyed hashes", lambda: strings.to_hash_bucket_strong(TEXTS, 2**62, [7, -9]))
    case("fingerprints", lambda: [tf.fingerprint(x) for x in [TEXTS, [TEXTS], [[1, 2], [3, 4]]]])
    for encoding in ["", "utf-8"]:
        case(f"case {encoding}", lambda: [f(TEXTS, encoding) for f in [strings.lower, strings.upper]])
    for unit in ["BYTE", "UTF8_CHAR"]:
        case(f"length {unit}", lambda: strings.length(TEXTS, unit))
        for pos, size in [(0, 2), (-3, 2), (2, 99), (1, -1), (50, 1)]:
            case(f"substr {unit} {pos} {size}", lambda: strings.substr(TEXTS[1:], pos, size, unit))
    case("strip", lambda: strings.strip(TEXTS))
    for sep, most in [(None, -1), (None, 1), (",", -1), (",,", 2)]:
        case(f"split {sep} {most}", lambda: strings.split(TEXTS, sep, most))
    for delimiter, skip in [("", True), (", ", True), (", ", False)]:
        case(f"old split '{delimiter}' {skip}", lambda: raw.StringSplit(input=TEXTS, delimiter=delimiter, skip_empty=skip))
    case("join", lambda: [strings.join([TEXTS, "!", TEXTS], "-"), strings.reduce_join([TEXTS] * 2, separator="/")])
    case("segment join", lambda: strings.unsorted_segment_join(TEXTS, [2, 0, 2, 0, 0], 4, "+"))
    case("ngrams", lambda: strings.ngrams(strings.split(TEXTS[:4]), [1, 3], pad_values=("<", ">")))
    for pattern, rewrite in [(r"(\pL)\pL+", r"\1."), ("", "_"), (r"[[:punct:]]|\s+$", ""), (r"(?i)[ï-ÿ]|ς|S|\p{Han}|[^\PZ]", "*"), (r"\W\w\D[[:^alpha:]]?", "*"), ("(", "")]:
        case(f"replace {pattern}", lambda: strings.regex_replace(TEXTS, pattern, rewrite))
        case(f"match {pattern}", lambda: strings.regex_full_match([*TEXTS, "été"], tf.constant(pattern)))
    for options in [{}, {"precision": 2, "width": 9, "fill": "0"}, {"scientific": True}, {"shortest": True}]:
        case(f"as string {options}", lambda: strings.as_string(numbers, **options))
    case("whole as string", lambda: [strings.as_string(longs([-(2**62), 7])), strings.as_string([True])])
    for dtype, spelled in [("float32", [" 1e3", "-inf", ".5"]), ("int64", ["-12 ", "+4"]), ("int32", ["3000000000"]), ("float32", ["1x"])]:
        case(f"to number {spelled}", lambda: strings.to_number(spelled, dtype))
    case("base64", lambda: [io.encode_base64(BROKEN, True), io.decode_base64(io.encode_base64(TEXTS))])
    case("bad base64", lambda: io.decode_base64("a+b/"))
    case("format", lambda: strings.format("{} and {}", [tf.reshape(tf.range(24), [3, 8]), tf.constant(["a\n"])], summarize=2))
    for errors in ["replace", "ignore", "strict"]:
        case(f"decode {errors}", lambda: strings.unicode_decode_with_offsets([text.encode() for text in TEXTS] + BROKEN, "UTF-8", errors))
        case(f"encode {errors}", lambda: strings.unicode_encode([[97, 0x1F600, -1, 0x110000]], "UTF-16-BE", errors))
    case("transcode", lambda: strings.unicode_transcode(TEXTS, "UTF-8", "UTF-32-BE"))
    case("scripts", lambda: strings.unicode_script([32, 97, 0x3B1, 0x732B, 0x5D0, 0x3042, 0x378, -1]))
    words = lambda: strings.split(TEXTS[:4])
    case("crosses", lambda: [tf.ragged.cross([words(), words()]), tf.sparse.cross([words().to_sparse(), longs([[1]] * 4)])])
    case("hashed crosses", lambda: tf.sparse.cross_hashed([words().to_sparse(), longs([[1, 2]] * 4)], 1000))


def tables():
    experimental = tf.lookup.experimental

    def fixed(keys, values, wanted, fallback, again=None):
        table = raw.AnonymousHashTable(key_dtype=keys.dtype, value_dtype=values.dtype)
        for given in [values, again]:
            if given is not None:
                raw.LookupTableImportV2(table_handle=table, keys=keys, values=given)
        found = raw.LookupTableFindV2(table_handle=table, keys=wanted, default_value=fallback)
        return found, raw.LookupTableSizeV2(table_handle=table)

    names, ids = lambda *x: tf.constant(x), lambda *x: longs(x)
    case("string keys", lambda: fixed(names("a", "", "a"), ids(1, 2, 1), [["a", "b", ""]], longs(-1)))
    case("string values", lambda: fixed(ids(2**40, 0), names("far", "zero"), ids(0, 2**40, 1), "?"))
    case("a key with two values", lambda: fixed(names("a", "a"), ids(1, 2), "a", longs(-1)))
    case("the same data twice", lambda: fixed(names("a"), ids(1), "a", longs(-1), ids(1)))

    def unfilled():
        table = raw.AnonymousHashTable(key_dtype=tf.string, value_dtype=tf.int64)
        return raw.LookupTableFindV2(table_handle=table, keys="a", default_value=longs(0))

    def changing(table, keys, values):
        table.insert(keys[:3], values[:3])
        table.remove(keys[:1])
        table.insert(keys[2:], values[:2])
        table.remove(keys[:1])
        return table.lookup(keys), table.size()

    anonymous = {"experimental_is_anonymous": True}
    mutable = lambda *args: experimental.MutableHashTable(*args, **anonymous)
    dense = lambda: experimental.DenseHashTable(tf.string, tf.int64, -1, "", "$", **anonymous)
    letters = lambda: names("a", "b", "c", "d")
    case("an unfilled table", unfilled)
    case("mutable", lambda: changing(mutable(tf.int64, tf.string, "?"), ids(5, 6, 7, 8), letters()))
    case("vectors", lambda: changing(mutable(tf.string, tf.float32, [0.0, 9.0]), letters(), tf.eye(3, 2) + 1))
    case("dense", lambda: changing(dense(), letters(), ids(1, 2, 3)))
    case("the empty key", lambda: dense().lookup([""]))
    case("a default for each key", lambda: mutable(tf.string, tf.int64, 0).lookup(["a", "b"], ids(3, 4)))


def examples():
    records = [example(a=[1.5, 2.5], n=[2**40], s=["x", "yz", ""]), b"", example(a=[3.0, 4.0], s=["w"])]
    Fixed, Padded = io.FixedLenFeature, io.FixedLenSequenceFeature
    specs = {
        "defaults": {"a": Fixed([2, 1], tf.float32, [[8], [9]]), "n": Fixed([], tf.int64, -1)},
        "sparse": {"s": io.VarLenFeature(tf.string), "none": io.VarLenFeature(tf.int64)},
        "padded": {"s": Padded([], tf.string, True, "pad"), "a": Padded([2], tf.float32, True)},
        "ragged": {"s": io.RaggedFeature(tf.string), "n": io.RaggedFeature(tf.int64, row_splits_dtype=tf.int64)},
        "required": {"n": Fixed([], tf.int64)},
        "wrong dtype": {"a": io.VarLenFeature(tf.int64)},
        "wrong length": {"a": Fixed([3], tf.float32, [0, 0, 0])},
    }
    for name, spec in specs.items():
        case(f"examples: {name}", lambda: io.parse_example(records, spec))
        case(f"one example: {name}", lambda: io.parse_single_example(records[0], spec))
    case("no examples", lambda: io.parse_example(tf.constant([], tf.string), specs["defaults"]))
    case("joined examples", lambda: io.parse_example([records[0] + records[2]], specs["defaults"]))
    case("not an example", lambda: io.parse_example([b"\x0a\x05ab"], specs["sparse"]))
    old = {"sparse_keys": ["s"], "dense_keys": ["n"], "sparse_types": [tf.string], "dense_shapes": [[1]]}
    case("ParseExample", lambda: raw.ParseExample(serialized=records, names=[], dense_defaults=[longs([7])], **old))
    case("ParseSingleExample", lambda: raw.ParseSingleExample(serialized=records[2], num_sparse=1, dense_defaults=[longs([7])], **old))

    def sequence(**lists):
        described = {key: {"feature": [feature(step) for step in steps]} for key, steps in lists.items()}
        message = tf.train.SequenceExample(context={"feature": {"id": feature([4])}}, feature_lists={"feature_list": described})
        return message.SerializeToString(deterministic=True)

    sequences = [sequence(p=[[1, 2], [3, 4]], w=[["a"], ["b", "c"]]), sequence(), sequence(p=[[5, 6]])]
    lists = {
        "dense": {"p": Padded([2], tf.int64, True)},
        "required": {"p": Padded([2], tf.int64)},
        "sparse and ragged": {"w": io.VarLenFeature(tf.string), "p": io.RaggedFeature(tf.int64)},
    }
    context = {"id": Fixed([], tf.int64), "other": io.RaggedFeature(tf.float32)}
    for name, spec in lists.items():
        case(f"sequences: {name}", lambda: io.parse_sequence_example(sequences, context, spec))
        case(f"one sequence: {name}", lambda: io.parse_single_sequence_example(sequences[0], context, spec))
    case("ParseSequenceExample", lambda: raw.ParseSequenceExample(
        serialized=sequences, debug_name=[], context_dense_defaults=[longs(0)], context_sparse_keys=[],
        context_dense_keys=["id"], context_dense_shapes=[[]], Ncontext_dense=1,
        feature_list_dense_missing_assumed_empty=["p"], feature_list_dense_keys=["p"], Nfeature_list_dense=1,
        feature_list_dense_types=[tf.int64], feature_list_dense_shapes=[[2]],
        feature_list_sparse_keys=["w"], feature_list_sparse_types=[tf.string], Nfeature_list_sparse=1))
    case("ParseSingleSequenceExample", lambda: raw.ParseSingleSequenceExample(
        serialized=sequences[0], feature_list_dense_missing_assumed_empty=["q"], context_sparse_keys=["id"],
        context_dense_keys=[], feature_list_sparse_keys=["w"], feature_list_dense_keys=["p", "q"],
        context_dense_defaults=[], debug_name="", context_sparse_types=[tf.int64],
        feature_list_dense_types=[tf.int64] * 2, feature_list_sparse_types=[tf.string], feature_list_dense_shapes=[[2], []]))


def bytes_and_csv():
    for dtype in ["uint8", "int16", "float32", "complex64"]:
        for little in [True, False]:
            case(f"raw {dtype} {little}", lambda: io.decode_raw([["abcdefgh"], ["12345678"]], dtype, little))
    case("raw of two lengths", lambda: io.decode_raw(["ab", "c"], tf.uint8))
    case("raw with a byte over", lambda: io.decode_raw(["abc"], tf.int16))
    case("padded raw", lambda: io.decode_raw(["a", "abcdef"], tf.int16, fixed_length=4))
    columns = lambda: [[1.5], tf.constant([], tf.int32), ["none"]]
    for line in ["1,2,x", ', 3 ,"a ""b"", c"', "NA,4,", "1,,x", "1,2", "1,2,3,4", "x,2,y", '1,2,"a"b', '1,2,a"', '1,2,"a']:
        case(f"csv {line}", lambda: io.decode_csv([line], columns(), na_value="NA"))
    case("csv columns", lambda: io.decode_csv('0;1;2;"a;9', columns(), ";", False, select_cols=[0, 2, 3]))
    case("tensor", lambda: io.parse_tensor(io.serialize_tensor([[1.5], [2]]), tf.float32))
    case("serialized", lambda: [io.serialize_tensor(x) for x in [7, [[1.5, 2]], TEXTS]])
    case("tensor of another dtype", lambda: io.parse_tensor(io.serialize_tensor([1]), tf.float32))


def filtered_resizing():
    image = real(2, 5, 7, 2)
    for kernel in "lanczos1 lanczos3 lanczos5 gaussian box triangle keyscubic mitchellcubic".split():
        for antialias in [True, False]:
            attrs = {"kernel_type": kernel, "antialias": antialias}
            moved = {"size": [3, 9], "scale": [0.4, 1.5], "translation": [0.0, 2.25]}
            case(f"resize {attrs}", lambda: raw.ScaleAndTranslate(images=image, **moved, **attrs))


def dequantization():
    levels = np.uint8([[0, 7, 128], [255, 127, 129]])
    for dtype, values in [(tf.quint8, levels), (tf.qint8, levels.view(np.int8))]:
        dequantize = lambda *args, **more: tf.quantization.dequantize(tf.constant(values, dtype), *args, **more)
        for mode in ["MIN_COMBINED", "MIN_FIRST", "SCALED"]:
            case(f"{dtype.name} {mode}", lambda: dequantize(-1.3, 0.7, mode, narrow_range=True))
        case(f"{dtype.name} by row", lambda: dequantize([-1.0, 0.0], [1.0, 4.0], axis=0))
    case("one quantized value", lambda: tf.quantization.dequantize(tf.constant(np.uint8(9), tf.quint8), 0.0, 2.0))


def beam_search():
    logits = 3 * real(12, 3, 5)
    for width, paths, merges in [(1, 1, False), (3, 2, True), (8, 3, False), (100, 2, False), (1, 2, False)]:
        attrs = {"beam_width": width, "top_paths": paths, "merge_repeated": merges}
        case(f"beam {attrs}", lambda: raw.CTCBeamSearchDecoder(inputs=logits, sequence_length=[12, 1, 7], **attrs))


def ragged_loops():
    rows = lambda: tf.ragged.constant([[[1, 2], []], [], [[3]]])
    pairs = lambda: tf.RaggedTensor.from_row_lengths([["a", "b"], ["c", "d"], ["e", "f"]], [2, 0, 1])
    case("map over ragged rows", lambda: tf.map_fn(lambda row: row * 2, rows()))
    case("map over rows of pairs", lambda: tf.map_fn(lambda row: row[::-1], pairs()))
    case("map to ragged rows", lambda: tf.map_fn(tf.range, tf.constant([2, 0, 3]), fn_output_signature=tf.RaggedTensorSpec([None], tf.int32, 0)))
    whole = lambda: rows()._to_variant()
    for name, variant, rank in [("one", whole, 2), ("a matrix", lambda: tf.fill([2, 3], whole()), 4), ("the wrong rank", whole, 1)]:
        case(f"ragged variants: {name}", lambda: raw.RaggedTensorFromVariant(encoded_ragged=variant(), input_ragged_rank=-1, output_ragged_rank=rank, Tvalues=tf.int32))


def serving():
    def draw_twice():
        state = raw.VarHandleOp(dtype=tf.int64, shape=[3], shared_name="generator")
        raw.AssignVariableOp(resource=state, value=longs([-300, 5, 7]))
        return [raw.RngReadAndSkip(resource=state, alg=1, delta=np.uint64(2)) for _ in range(2)]

    case("RngReadAndSkip", draw_twice)
    doubled = lambda: tf.function(lambda x: x * 2).get_concrete_function(tf.TensorSpec([None]))
    batching = {"num_batch_threads": 1, "max_batch_size": 4, "batch_timeout_micros": 1, "Tout": [tf.float32]}
    case("BatchFunction", lambda: raw.BatchFunction(in_tensors=[[1.0, 2.0]], captured_tensors=[], f=doubled(), **batching))
    case("ToBool", lambda: [raw.ToBool(input=x) for x in [0, 2.5, "", [0], tf.zeros([0])]])
    case("DeviceIndex", lambda: [raw.DeviceIndex(device_names=names) for names in [["GPU", "CPU"], ["TPU"]]])
    case("FakeParam", lambda: tf.shape(raw.FakeParam(dtype=tf.float32, shape=[2, 3])))
    case("AccumulateNV2", lambda: raw.AccumulateNV2(inputs=[[1, 2], [3, 4], [5, 6]], shape=[2]))


def dynamic_slices():
    x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    for starts in [[0, 0, 0], [1, 1, 1], [5, -2, 3]]:
        for block in [(1, 2, 2), (2, 3, 4), (1, 0, 2)]:
            both = lambda: [
                xla.dynamic_update_slice(x, -np.ones(block, np.float32), starts),
                xla.dynamic_slice(x, longs(starts), longs(block)),
            ]
            case(f"dynamic slices {starts} {block}", both, tf.function(both, jit_compile=True))


def cudnn():
    """Keras's own cuDNN graphs and their gradients, against its layers on the CPU."""
    build = {"is_cuda_build": True, "is_rocm_build": False}
    for kind, lengths, backwards in [(k, n, b) for k in ["LSTM", "GRU"] for n in [None, [5, 2, 1]] for b in [False, True]]:
        layer = getattr(layers, kind)(6, return_sequences=True, return_state=True, go_backwards=backwards, zero_output_for_mask=True)
        layer.build((3, 5, 2))
        layer.set_weights([real(*weight.shape) for weight in layer.weights])
        given = [real(3, 5, 2), *(real(3, 6) for _ in range(2 if kind == "LSTM" else 1))]
        mask = None if lengths is None else np.arange(5) < np.array(lengths)[:, None]

        def with_gradients(run, weights):
            inputs = [tf.constant(value) for value in given]
            with tf.GradientTape() as tape:
                tape.watch(inputs + weights)
                outputs = run(inputs, weights, None if mask is None else tf.constant(mask))
                loss = sum(tf.reduce_sum(tf.sin(3 * output)) for output in outputs)
            return [*outputs, *tape.gradient(loss, inputs + weights)]

        def on_gpu(inputs, weights, mask):
            run = _cudnn_lstm if kind == "LSTM" else _cudnn_gru
            with mock.patch.object(tf.sysconfig, "get_build_info", lambda: build):
                _, sequence, states = run(*inputs, *weights, mask, False, backwards, True)
            return [sequence, *states]

        on_cpu = lambda inputs, _, mask: layer(inputs[0], initial_state=inputs[1:], mask=mask)
        values = layer.get_weights()
        case(
            f"cuDNN {kind} {lengths} {backwards}",
            lambda: with_gradients(on_gpu, [tf.constant(value) for value in values]),
            lambda: with_gradients(on_cpu, [weight.value for weight in layer.weights]),
        )


def references():
    """Uses of a reference variable's value that wait for an update of it."""
    v1 = tf.compat.v1

    def after(update, use):
        with tf.control_dependencies([update]):
            return use()

    def twice(v):
        first = after(v.assign_add([1.0, 1.0]), lambda: v * 1)
        return [first, after(after(first, lambda: v.assign([7.0, 8.0])), lambda: v * 1)]

    def before(v):
        old = v * 1
        return [old, after(old, lambda: v.assign([7.0, 8.0])) * 1]

    def through(view):
        def use(v):
            seen = view(v)
            return [after(after(seen, lambda: v.assign_add([1.0, 2.0])), lambda: seen * 1), seen]

        return use

    def branch(taken):
        bump = lambda v: after(v.assign_add([5.0, 5.0]), lambda: v * 1)
        return lambda v: [tf.cond(tf.constant(taken), lambda: bump(v), lambda: v * -1)]

    def loop(v):
        def body(i, total):
            total += after(after(total, lambda: v.assign_add([1.0, 1.0])), lambda: v * 1)
            return i + 1, total

        total = tf.while_loop(lambda i, _: i < 3, body, [0, tf.zeros([2])], parallel_iterations=1)[1]
        return [total, after(total, lambda: v * 1)]

    programs = {
        "two updates": twice,
        "a use before the update": before,
        "a scatter": lambda v: [after(v1.scatter_add(v, [1], [9.0]), lambda: v * 1)],
        "an optimizer": lambda v: [after(v1.train.GradientDescentOptimizer(0.25).minimize(v * v), lambda: v * 1)],
        "an identity": through(tf.identity),
        "a view": through(lambda v: tf.reshape(v, [2, 1])),
        "a copy": through(lambda v: raw.DeepCopy(x=v)),
        "a branch that is taken": branch(True),
        "a branch that is not": branch(False),
        "a loop": loop,
    }
    v1.disable_control_flow_v2()
    for name, program in programs.items():
        with tf.Graph().as_default() as graph, v1.Session() as session:
            variable = v1.Variable([2.0, 3.0], use_resource=False)
            fetches = [output.name for output in program(variable)]
            session.run(variable.initializer)
            outputs = session.run(fetches)
        encoded = base64.b64encode(graph.as_graph_def().SerializeToString(deterministic=True)).decode()
        record = {"name": f"a reference variable and {name}", "graph": encoded, "fetches": fetches}
        cases.append({**record, "initializer": variable.initializer.name, "outputs": [encode(y) for y in outputs]})


if __name__ == "__main__":
    np.random.seed(1)
    for family in [text, tables, examples, bytes_and_csv]:
        family()
    for family in [filtered_resizing, dequantization, beam_search, ragged_loops, serving]:
        family()
    for family in [dynamic_slices, cudnn, references]:
        family()
    lines = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in cases)
    OUTPUT.write_bytes(gzip.compress(lines.encode(), mtime=0))
