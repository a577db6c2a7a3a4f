"""Models as TensorFlow 1 wrote them: reference variables, frames, feature columns, frozen graphs."""

import contextlib

import numpy as np
import tensorflow.compat.v1 as tf

from .recording import example, feature, fixture, large, real, text_file, whole, write_calls


@contextlib.contextmanager
def session():
    tf.disable_control_flow_v2()
    tf.disable_resource_variables()
    try:
        with tf.Graph().as_default(), tf.Session() as opened:
            tf.set_random_seed(1)
            yield opened
    finally:
        tf.enable_control_flow_v2()
        tf.enable_resource_variables()


def initialize(opened):
    opened.run(tf.tables_initializer())
    for variable in tf.global_variables():
        variable.load(real(*variable.shape), opened)


def save(folder, opened, inputs, outputs, values, as_text=False, other_tags=None):
    """Returns the call to record."""
    initialize(opened)
    builder = tf.saved_model.Builder(str(folder))
    builder.add_meta_graph_and_variables(
        opened,
        ["serve"],
        {"serving_default": tf.saved_model.predict_signature_def(inputs, outputs)},
        tf.get_collection(tf.GraphKeys.ASSET_FILEPATHS),
        main_op=tf.tables_initializer(),
        strip_default_attrs=True,
    )
    if other_tags:
        builder.add_meta_graph(other_tags, strip_default_attrs=True)
    builder.save(as_text)
    return {}, values, opened.run(outputs, {inputs[key]: value for key, value in values.items()})


def freeze(folder, opened, outputs, values, keep=()):
    """`outputs` and the keys of `values` are the names of tensors."""
    initialize(opened)
    nodes = [name.split(":")[0] for name in outputs] + list(keep)
    frozen = tf.graph_util.convert_variables_to_constants(opened, opened.graph_def, nodes)
    tf.io.write_graph(frozen, str(folder), "frozen.pb", as_text=False)
    return {"outputs": outputs}, values, dict(zip(outputs, opened.run(outputs, values)))


@fixture
def v1_wide_and_deep(folder):
    columns = tf.feature_column
    with text_file("jobs.txt", ["cook", "nurse", "pilot"]) as path, session() as opened:
        job = columns.categorical_column_with_vocabulary_file("job", path, num_oov_buckets=1)
        tags = columns.categorical_column_with_hash_bucket("tags", 8)
        age = columns.numeric_column("age", default_value=30.0)
        wide = [job, columns.crossed_column([job, columns.bucketized_column(age, [35.0])], 8)]
        deep = [age, columns.indicator_column(job), columns.embedding_column(tags, 2)]
        examples = tf.placeholder(tf.string, [None])
        features = tf.io.parse_example(examples, columns.make_parse_example_spec(wide + deep))
        hidden = columns.input_layer(features, deep)
        logits = columns.linear_model(features, wide) + hidden @ tf.get_variable("w", [7, 1]) / 50
        people = [example(job=["pilot"], age=[50.0], tags=["a", "b"]), example(job=["poet"])]
        call = save(folder, opened, {"examples": examples}, {"logits": logits}, {"examples": people})
    write_calls(folder, [call])


@fixture
def v1_frozen_speller(folder):
    """A loop over tensor arrays, and a table that the node init_all_tables fills."""
    with session() as opened:
        frames = tf.placeholder(tf.float32, [None, 1, 3], name="frames")
        kernel = tf.get_variable("kernel", [7, 4])
        step = lambda state, frame: tf.tanh(tf.concat([state, frame], 1) @ kernel)
        logits = tf.scan(step, frames, tf.zeros([1, 4]))
        (path,), _ = tf.nn.ctc_greedy_decoder(logits, tf.shape(frames)[:1])
        initializer = tf.lookup.KeyValueTensorInitializer(np.arange(3), ["a", "b", "c"])
        letters = tf.lookup.StaticHashTable(initializer, "?")
        tf.identity(tf.reduce_join(letters.lookup(path.values)), name="text")
        tf.identity(logits, name="logits")
        values = {"frames:0": real(7, 1, 3)}
        call = freeze(folder, opened, ["text:0", "logits:0"], values, ["init_all_tables"])
    write_calls(folder, [call])


@fixture
def v1_partitioned_embedding(folder):
    """In text, with two graphs, a variable in slices and a table of the oldest kind."""
    with text_file("ids.tsv", ["x\t4", "y\t1"]) as path, session() as opened:
        table = tf.raw_ops.HashTable(key_dtype=tf.string, value_dtype=tf.int64)
        asset = tf.constant(path)
        tf.add_to_collection(tf.GraphKeys.ASSET_FILEPATHS, asset)
        fill = tf.raw_ops.InitializeTableFromTextFile(
            table_handle=table, filename=asset, key_index=0, value_index=1
        )
        tf.add_to_collection(tf.GraphKeys.TABLE_INITIALIZERS, fill)
        names = tf.placeholder(tf.string, [None])
        ids = tf.raw_ops.LookupTableFind(table_handle=table, keys=names, default_value=np.int64(0))
        parts = tf.get_variable("rows", [5, 2], partitioner=tf.fixed_size_partitioner(2))
        outputs = {"rows": tf.nn.embedding_lookup(parts, ids, "div")}
        values = {"names": ["y", "z", "x"]}
        call = save(folder, opened, {"names": names}, outputs, values, True, ["train", "gpu"])
    write_calls(folder, [call])


@large
def v1_frozen_detector(folder):
    """As the Object Detection API exports: loops over the batch, conditionals and assertions."""
    with session() as opened:
        images = tf.placeholder(tf.uint8, [None, None, None, 3], name="image_tensor")
        is_training = tf.placeholder_with_default(False, [])
        resize = lambda image: tf.image.resize_images(image, [16, 16], align_corners=True)
        x = tf.map_fn(resize, tf.to_float(images) / 128 - 1)
        x = tf.nn.conv2d(x, tf.get_variable("kernel", [3, 3, 3, 6]), [1, 4, 4, 1], "SAME")
        norm = lambda **more: tf.nn.fused_batch_norm(x, real(6) + 2, real(6), **more)[0]
        x = tf.cond(
            is_training, norm, lambda: norm(mean=real(6), variance=real(6) + 2, is_training=False)
        )
        cells = tf.sigmoid(tf.reshape(tf.nn.lrn(x), [-1, 16, 6]))

        def best(cell):
            boxes = tf.concat([cell[:, :2], cell[:, :2] + cell[:, 2:4]], 1)
            likely = tf.reshape(tf.where(cell[:, 4] > 0.3), [-1])
            boxes, scores = tf.gather(boxes, likely), tf.gather(cell[:, 5], likely)
            with tf.control_dependencies([tf.assert_equal(tf.size(scores), tf.shape(boxes)[0])]):
                kept = tf.gather(boxes, tf.image.non_max_suppression(boxes, scores, 8, 0.3))
            count = tf.shape(kept)[0]
            return tf.cond(count > 4, lambda: kept[:4], lambda: tf.pad(kept, [[0, 4 - count], [0, 0]]))

        tf.identity(tf.map_fn(best, cells), name="detection_boxes")
        values = {"image_tensor:0": whole(256, 2, 11, 9, 3, dtype=np.uint8)}
        call = freeze(folder, opened, ["detection_boxes:0"], values)
    write_calls(folder, [call])


@large
def v1_video_classifier(folder):
    """Sequence examples of quantized frames, as YouTube-8M's models take them."""
    with session() as opened:
        record = tf.placeholder(tf.string, [])
        context, lists = tf.io.parse_single_sequence_example(
            record,
            {"labels": tf.VarLenFeature(tf.int64)},
            {"rgb": tf.FixedLenSequenceFeature([], tf.string)},
        )
        frames = tf.to_float(tf.decode_raw(lists["rgb"], tf.uint8))[:, None] / 255
        weights = [tf.get_variable("w", [6, 12]), *[tf.zeros([3])] * 3, tf.get_variable("b", [12])]
        inputs = dict(zip(["w", "wci", "wcf", "wco", "b"], weights))
        start = tf.zeros([1, 3])
        length = tf.shape(frames, out_type=tf.int64)[0]
        states = tf.raw_ops.BlockLSTM(seq_len_max=length, x=frames, cs_prev=start, h_prev=start, **inputs)
        outputs = {"state": states.h[-1], "labels": tf.sparse_to_indicator(context["labels"], 4)}
        video = tf.train.SequenceExample(
            context={"feature": {"labels": feature([1, 3])}},
            feature_lists={"feature_list": {"rgb": {"feature": [feature(["abc"]), feature(["x~ "])]}}},
        )
        call = save(folder, opened, {"record": record}, outputs, {"record": video.SerializeToString()})
    write_calls(folder, [call])
