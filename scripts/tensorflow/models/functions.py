"""SavedModels of TensorFlow 2 functions, in the manner of TensorFlow Hub's."""

import numpy as np
import tensorflow as tf

from .recording import example, fixture, large, real, record, text_file, whole

TEXTS = tf.TensorSpec([None], tf.string)


def save(folder, module, options=None, **signatures):
    """Each signature is a function and the specifications of its inputs."""
    traced = {
        name: tf.function(function).get_concrete_function(*specs)
        for name, (function, *specs) in signatures.items()
    }
    tf.saved_model.save(module, str(folder), traced, options)


@fixture
def linear(folder):
    """The least model with weights, in several shards."""
    module = tf.Module()
    module.w = tf.Variable(np.arange(6, dtype=np.float32).reshape(2, 3), name="w")
    module.b = tf.Variable([0.5, -0.5, 0.0], name="b", trainable=False)
    rows = tf.TensorSpec([None, 2])
    policy = tf.train.experimental.MaxShardSizePolicy(max_shard_size=24)
    save(
        folder,
        module,
        tf.saved_model.SaveOptions(experimental_sharding_callback=policy),
        serving_default=(lambda x: {"y": x @ module.w + module.b}, rows),
        distance=(lambda p, q: {"distance": tf.norm(p - q, axis=1)}, rows, rows),
    )
    record(folder, {"x": real(2, 2)}, ("distance", {"p": real(2, 2), "q": real(2, 2)}))


@fixture
def sentence_encoder(folder):
    module = tf.Module()
    module.embeddings = tf.Variable(real(8, 3))

    def encode(sentences):
        cleaned = tf.strings.regex_replace(tf.strings.lower(sentences, "utf-8"), r"\pP", "")
        ids = module.words.lookup(tf.strings.split(cleaned).to_sparse())
        ids, _ = tf.sparse.fill_empty_rows(ids, 0)
        vectors = tf.nn.embedding_lookup_sparse(module.embeddings, ids, None, combiner="sqrtn")
        return {"vectors": vectors, "ids": tf.sparse.to_dense(ids, -1)}

    with text_file("word list.txt", ["the", "cat", "sat", "état", "猫"]) as path:
        lines = tf.lookup.TextFileInitializer(path, tf.string, -2, tf.int64, -1)
        module.words = tf.lookup.StaticVocabularyTable(lines, 3)
        save(folder, module, serving_default=(encode, TEXTS))
    record(folder, {"sentences": ["The cat sat.", "", "ÉTAT, 猫 and dog"]})


@fixture
def visit_counter(folder):
    """Tables that the checkpoint restores, and that calls change."""
    module = tf.Module()
    module.counts = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)
    module.places = tf.lookup.experimental.DenseHashTable(tf.int64, tf.float32, [0, 0], -1, -2, 8)
    module.counts.insert(["home"], tf.constant([5], tf.int64))
    module.places.insert(tf.constant([6, 14], tf.int64), [[1.0, 2.0], [3.0, 4.0]])

    def visit(pages):
        counts = module.counts.lookup(pages) + 1
        module.counts.insert(pages, counts)
        places = module.places.lookup(counts)
        module.places.insert(counts + 1, places + 1)
        return {"counts": counts, "places": places, "size": module.counts.size()}

    def forget(pages):
        module.counts.remove(pages)
        return {"size": module.counts.size()}

    save(folder, module, serving_default=(visit, TEXTS), forget=(forget, TEXTS))
    both = {"pages": ["home", "shop"]}
    record(folder, both, both, ("forget", {"pages": ["home"]}), both)


@fixture
def recommender(folder):
    module = tf.Module()
    titles = ["Alien", "Brazil", "Casablanca", "Dune", "Eraserhead"]
    initializer = tf.lookup.KeyValueTensorInitializer(titles, tf.range(5, dtype=tf.int64))
    module.ids = tf.lookup.StaticHashTable(initializer, 5)
    module.films = tf.Variable(real(6, 4))
    module.users = tf.Variable(real(16, 4))
    spec = {
        "user": tf.io.FixedLenFeature([], tf.string),
        "age": tf.io.FixedLenFeature([1], tf.float32, [30.0]),
        "seen": tf.io.RaggedFeature(tf.string),
    }

    def recommend(examples):
        parsed = tf.io.parse_example(examples, spec)
        history = tf.gather(module.films, module.ids.lookup(parsed["seen"]))
        user = tf.gather(module.users, tf.strings.to_hash_bucket_fast(parsed["user"], 16))
        query = user * tf.math.log(parsed["age"]) + tf.reduce_sum(history, axis=1)
        scores, best = tf.math.top_k(tf.matmul(query, module.films[:5], transpose_b=True), 2)
        return {"scores": scores, "titles": tf.gather(titles, best)}

    save(folder, module, serving_default=(recommend, TEXTS))
    examples = [example(user=["u1"], age=[41.0], seen=["Dune", "Up"]), example(user=["u2"])]
    record(folder, {"examples": examples})


@fixture
def detector(folder):
    module = tf.Module()
    module.kernel = tf.Variable(real(4, 4, 3, 7))

    def detect(images):
        resized = tf.map_fn(
            lambda image: tf.image.resize_with_pad(image, 16, 16),
            tf.image.convert_image_dtype(images, tf.float32),
        )
        cells = tf.nn.conv2d(resized - 0.5, module.kernel, 4, "VALID")
        cells = tf.sigmoid(tf.reshape(cells, [-1, 16, 7]))
        boxes = tf.concat([cells[..., :2] * 0.5, cells[..., :2] * 0.5 + cells[..., 2:4]], -1)
        found = tf.image.combined_non_max_suppression(boxes[:, :, None], cells[..., 4:], 3, 5)
        crops = tf.image.crop_and_resize(resized, found[0][0], tf.zeros([5], tf.int32), [2, 2])
        return {**found._asdict(), "crops": crops}

    save(folder, module, serving_default=(detect, tf.TensorSpec([None, None, None, 3], tf.uint8)))
    record(folder, {"images": whole(256, 2, 9, 12, 3, dtype=np.uint8)})


def each(folder, inputs, **functions):
    """A signature for each function, so that one that fails does not hide the rest."""
    module = tf.Module()
    inputs = {key: tf.convert_to_tensor(value) for key, value in inputs.items()}
    specs = [tf.TensorSpec(value.shape, value.dtype, key) for key, value in inputs.items()]

    def flattened(function):
        flatten = lambda result: tf.nest.flatten(result, expand_composites=True)
        return lambda *args: {str(i): y for i, y in enumerate(flatten(function(*args)))}

    save(folder, module, **{name: (flattened(f), *specs) for name, f in functions.items()})
    record(folder, *[(name, inputs) for name in functions])


@large
def image_functions(folder):
    image = tf.image
    boxes = lambda x: tf.sort(tf.reshape(x[0, :, :4, 0], [-1, 4]))
    scores = lambda x: x[1, :, 0, 0]
    each(
        folder,
        {"x": real(2, 12, 12, 3) / 2 + 0.5},
        standardize=image.per_image_standardization,
        colours=lambda x: [image.rgb_to_hsv(x), image.rgb_to_yuv(x), image.rgb_to_grayscale(x)],
        adjust=lambda x: image.adjust_hue(image.adjust_saturation(image.adjust_contrast(x, 2), 0.5), 0.1),
        resize=lambda x: [image.resize(x, [5, 7], m, antialias=True) for m in ["area", "gaussian"]],
        crop=lambda x: [image.central_crop(x, 0.5), image.resize_with_crop_or_pad(x, 4, 14)],
        turn=lambda x: [image.rot90(x), image.flip_left_right(x)],
        edges=image.sobel_edges,
        similarity=lambda x: [image.ssim(x[0], x[1], 1.0), image.psnr(x[0], x[1], 1.0)],
        padded_nms=lambda x: image.non_max_suppression_padded(boxes(x), scores(x), 4, pad_to_max_output_size=True),
        peaks=lambda x: tf.nn.max_pool_with_argmax(x, 2, 2, "SAME"),
        morphology=lambda x: tf.nn.erosion2d(x, x[0, :2, :2], [1] * 4, "SAME", "NHWC", [1] * 4),
        atrous=lambda x: tf.nn.atrous_conv2d(x, real(3, 3, 3, 2), 2, "SAME"),
        patches=lambda x: image.extract_patches(x, [1, 4, 4, 1], [1, 4, 4, 1], [1] * 4, "VALID"),
        histogram=lambda x: tf.histogram_fixed_width(x, [0.0, 1.0], 5),
        fake_quant=lambda x: tf.quantization.fake_quant_with_min_max_vars(x, -1.0, 1.0),
        dequantize=lambda x: tf.quantization.dequantize(tf.constant(np.uint8([0, 7, 255]), tf.quint8), -1.0, tf.reduce_max(x), "MIN_FIRST"),
        compiled=lambda x: tf.function(lambda y: tf.nn.gelu(y) * 2, jit_compile=True)(x),
    )


@large
def text_functions(folder):
    strings = tf.strings
    words = strings.split
    lengths = lambda x: strings.length(words(x))
    each(
        folder,
        {"x": ["The quick fox", "", "naïve 猫 café, 42"]},
        characters=lambda x: strings.unicode_split(x, "UTF-8"),
        scripts=lambda x: strings.unicode_script(strings.unicode_decode(x, "UTF-8")),
        pieces=lambda x: strings.reduce_join(strings.bytes_split(x)[:, :3], -1, separator="|"),
        ngrams=lambda x: strings.ngrams(words(x), [1, 2], pad_values="#"),
        markers=lambda x: tf.concat([tf.fill([3, 1], "[CLS]"), words(x)], 1).to_tensor(shape=[None, 5]),
        masked=lambda x: tf.ragged.boolean_mask(words(x), lengths(x) > 3),
        mapped=lambda x: tf.map_fn(tf.cumsum, lengths(x)),
        crossed=lambda x: tf.ragged.cross_hashed([words(x), x[:, None]], 50),
        sparse=lambda x: tf.sparse.reduce_sum(tf.sparse.concat(1, [lengths(x).to_sparse()] * 2), 1),
        sets=lambda x: tf.sets.intersection(words(x).to_sparse(), words(strings.lower(x)).to_sparse()),
        formatted=lambda x: strings.format("{} of {}", [strings.length(x), x[0]]),
        raw=lambda x: tf.io.decode_raw(x, tf.uint8, fixed_length=4),
        serialized=lambda x: tf.io.parse_tensor(tf.io.serialize_tensor(x), tf.string),
        printed=lambda x: [tf.print(x[1]), x][1],
    )


@large
def sequence_functions(folder):
    def beam(logits):
        found, scores = tf.nn.ctc_beam_search_decoder(logits, [6, 4], beam_width=4, top_paths=2)
        return found, scores

    def decode(x):
        tokens = tf.TensorArray(tf.int64, 0, dynamic_size=True)
        state = x[0]
        for step in tf.range(6):
            state = tf.tanh(state @ x[:4, 0] + x[step])
            tokens = tokens.write(step, tf.argmax(state, -1))
            if tf.reduce_max(state) > 0.9:
                break
        return tokens.stack()

    signal = lambda x: tf.reshape(x, [-1])
    square = lambda x: x[:4, 0] @ tf.transpose(x[:4, 0]) + tf.eye(4)
    each(
        folder,
        {"x": real(6, 2, 4)},
        greedy=lambda x: tf.nn.ctc_greedy_decoder(x, [6, 4]),
        beam=beam,
        decode=decode,
        scan=lambda x: [tf.scan(lambda a, b: a * 0.5 + b, x), tf.foldr(tf.maximum, x)],
        vectorized=lambda x: tf.vectorized_map(lambda row: tf.sort(row) @ tf.transpose(row), x),
        branch=lambda x: tf.switch_case(tf.argmax(x[0, 0], output_type=tf.int32), [lambda: x, lambda: -x]),
        sample=lambda x: tf.random.stateless_categorical(x[:, 0], 3, [1, 2]),
        spectrum=lambda x: tf.signal.inverse_stft(tf.signal.stft(signal(x), 16, 8), 16, 8),
        cepstrum=lambda x: tf.signal.mfccs_from_log_mel_spectrograms(x),
        gaussian=lambda x: tf.linalg.cholesky_solve(tf.linalg.cholesky(square(x)), x[:4, 1]),
        exponential=lambda x: [tf.linalg.expm(x[:4, 0]), tf.linalg.lstsq(x[:, 0], x[:, 1])],
    )
