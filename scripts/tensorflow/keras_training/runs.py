"""Compiled models that are trained a little and saved, with the history of the epochs that follow."""

import pathlib
import tempfile

import keras
import tf_keras

from .formulas import ids, reals

X, CLASSES, VALUES = reals(12, 3), ids(3, 12), reals(12, 1)
RUNS = []


def run(package, extension, make, *args, **options):
    RUNS.append((package, extension, make, args, options))


def classifier(k, optimizer, settings=None):
    hidden = k.layers.Dense(
        4,
        activation="tanh",
        kernel_regularizer="l2",
        activity_regularizer=k.regularizers.L1(0.05),
        kernel_constraint=k.constraints.MaxNorm(0.8),
    )
    last = k.layers.Dense(3, activation="softmax")
    model = k.Sequential([k.Input((3,)), hidden, last])
    module = k.optimizers
    for name in optimizer.split("."):
        module = getattr(module, name)
    settings = {"learning_rate": 0.05, **(settings or {})}
    model.compile(module(**settings), "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model, CLASSES


def two_heads(k):
    x = k.Input((3,))
    frozen = k.layers.Dense(4, kernel_regularizer="l1", trainable=False)(x)
    hidden = k.layers.BatchNormalization()(frozen)
    kind = k.layers.Dense(3, name="kind")(hidden)
    size = k.layers.Dense(1, name="size")(hidden)
    model = k.Model(x, [kind, size])
    model.compile(
        k.optimizers.AdamW(k.optimizers.schedules.ExponentialDecay(0.05, 4, 0.5), clipnorm=0.5),
        {"kind": k.losses.SparseCategoricalCrossentropy(from_logits=True), "size": "mae"},
        loss_weights={"kind": 1.0, "size": 0.5},
        metrics={"kind": ["accuracy"], "size": [k.metrics.RootMeanSquaredError(name="rmse")]},
        weighted_metrics={"kind": ["accuracy"]},
    )
    return model, [CLASSES, VALUES]


def saturated(k, optimizer):
    """Its probabilities round to 0 and 1, so only the logits give the loss."""
    steep = k.layers.Dense(1, "sigmoid", kernel_initializer=k.initializers.Constant(30))
    model = k.Sequential([k.Input((3,)), steep])
    model.compile(optimizer, "binary_crossentropy", metrics=["acc", k.metrics.AUC(name="auc")])
    return model, CLASSES % 2


run(keras, "keras", classifier, "Adam", dict(amsgrad=True), class_weight={0: 2, 2: 0.5})
run(keras, "keras", classifier, "SGD", dict(momentum=0.9, nesterov=True), validation_split=0.25)
run(keras, "keras", classifier, "RMSprop", dict(momentum=0.5, centered=True), steps_per_epoch=1)
run(keras, "keras", classifier, "Adagrad", dict(epsilon=0.1))
run(keras, "keras", classifier, "Nadam")
run(keras, "keras", two_heads, sample_weight=reals(12, low=0), batch_size=4)
run(keras, "keras", saturated, "sgd")
run(keras, "h5", classifier, "Adamax")
run(tf_keras, "keras", classifier, "Adam")
run(tf_keras, "keras", saturated, "adam")
run(tf_keras, "h5", classifier, "RMSprop")
run(tf_keras, "h5", classifier, "SGD")
run(tf_keras, "h5", classifier, "legacy.Adam", dict(decay=0.1))


def record_one(package, extension, make, args, options):
    package.backend.clear_session()
    package.utils.set_random_seed(1)
    model, y = make(package, *args)
    options = {"batch_size": 5, "shuffle": False, "verbose": 0, "epochs": 3, **options}
    model.fit(X, y, **options)
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder) / f"model.{extension}"
        model.save(str(path))
        contents = path.read_bytes()
    history = model.fit(X, y, **options).history
    name = " ".join([make.__name__, *args[:1], f"({package.__name__}, .{extension})"])
    return dict(name=name, file=contents.decode("latin1"), x=X, y=y, options=options, history=history)


def record():
    return [record_one(*each) for each in RUNS]
