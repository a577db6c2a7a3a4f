"""Losses, metrics, regularizers, constraints and optimizers, each by itself."""

import keras
import numpy as np
import tensorflow as tf
from keras import constraints, losses, metrics, optimizers, regularizers
from keras.optimizers import schedules

random = np.random.default_rng(1)


def reals(*shape, low=-2, high=2):
    return random.uniform(low, high, shape).round(3)


def shares(*shape):
    values = reals(*shape, low=0.02, high=1)
    return (values / values.sum(-1, keepdims=True)).round(4)


def ids(count, *shape):
    return random.integers(0, count, shape)


def units(*shape):
    values = reals(*shape)
    return (values / np.linalg.norm(values, axis=-1, keepdims=True)).round(4)


# Targets, predictions, and perhaps a mask.
DATA = {
    "reals": (reals(8, 3), reals(8, 3)),
    "column": (reals(8), reals(8, 1)),
    "steps": (reals(8, 4, 2), reals(8, 4, 2), ids(4, 8, 4) > 0),
    "positive": (reals(8, 3, low=0), reals(8, 3, low=0.1)),
    "bit": (ids(2, 8), reals(8, 1, low=0, high=1)),
    "bits": (ids(2, 8, 3), reals(8, 3, low=0, high=1)),
    "bit_logits": (ids(2, 8, 3), reals(8, 3)),
    "bit_steps": (ids(2, 8, 4), reals(8, 4, 1, low=0, high=1), ids(4, 8, 4) > 0),
    "one_hot": (np.eye(4)[ids(4, 8)], shares(8, 4)),
    "one_hot_logits": (np.eye(4)[ids(4, 8)], reals(8, 4)),
    "classes": (ids(4, 8), shares(8, 4)),
    "class_column": (ids(4, 8, 1), reals(8, 4)),
    "class_steps": (ids(3, 8, 4), shares(8, 4, 3), ids(4, 8, 4) > 0),
    "ids": (ids(3, 8), ids(3, 8)),
    "ranking": (ids(4, 8), np.argsort(reals(8, 4))),
    "embeddings": (np.array([0, 1, 0, 2, 1, 0, 3, 2]), units(8, 3)),
    "transcripts": (np.sort(ids(3, 8, 3))[:, ::-1], reals(8, 6, 4)),
}
WEIGHTS = np.array([1, 3, 0, 2, 1, 4, 2, 1])

REGRESSIONS = ["MeanSquaredError", "MeanAbsoluteError", "MeanAbsolutePercentageError"]
SHARED = [
    *[(name, {}, "reals column steps") for name in REGRESSIONS],
    *[(name, {}, "reals bits") for name in ["Hinge", "SquaredHinge", "CosineSimilarity"]],
    ("MeanSquaredLogarithmicError", {}, "reals positive"),
    ("CategoricalHinge", {}, "one_hot"),
    ("KLDivergence", {}, "one_hot"),
    ("Poisson", {}, "positive"),
    ("BinaryCrossentropy", {}, "bits"),
    ("BinaryCrossentropy", dict(from_logits=True, label_smoothing=0.2), "bit_logits"),
    ("CategoricalCrossentropy", {}, "one_hot"),
    ("CategoricalCrossentropy", dict(from_logits=True, label_smoothing=0.2), "one_hot_logits"),
    ("SparseCategoricalCrossentropy", {}, "classes class_steps"),
    ("SparseCategoricalCrossentropy", dict(from_logits=True), "class_column"),
    ("SparseCategoricalCrossentropy", dict(ignore_class=1), "classes class_steps"),
]
LOSSES = [
    *SHARED,
    *[
        ("MeanSquaredError", dict(reduction=each), "reals steps")
        for each in ["sum", "none", "mean", "mean_with_sample_weight"]
    ],
    ("Huber", dict(delta=0.7), "reals"),
    ("LogCosh", {}, "reals"),
    ("BinaryCrossentropy", {}, "bit"),
    ("BinaryFocalCrossentropy", {}, "bits"),
    ("BinaryFocalCrossentropy", dict(apply_class_balancing=True, from_logits=True), "bit_logits"),
    ("CategoricalFocalCrossentropy", dict(label_smoothing=0.1), "one_hot"),
    ("CategoricalFocalCrossentropy", dict(from_logits=True, gamma=3), "one_hot_logits"),
    ("CategoricalGeneralizedCrossEntropy", dict(q=0.7), "classes"),
    ("Dice", {}, "bits"),
    ("Dice", dict(axis=1), "bits"),
    ("Tversky", dict(alpha=0.3, beta=0.8), "bits"),
    ("Circle", dict(gamma=4), "embeddings"),
    ("CTC", {}, "transcripts"),
]
COUNTS = ["TruePositives", "TrueNegatives", "FalsePositives", "FalseNegatives"]
METRICS = [
    *SHARED,
    ("Accuracy", {}, "ids"),
    ("BinaryAccuracy", dict(threshold=0.4), "bit bits bit_steps"),
    ("CategoricalAccuracy", {}, "one_hot"),
    ("SparseCategoricalAccuracy", {}, "classes class_column class_steps"),
    ("TopKCategoricalAccuracy", dict(k=2), "one_hot"),
    ("SparseTopKCategoricalAccuracy", dict(k=2), "classes class_steps"),
    ("SparseTopKCategoricalAccuracy", dict(k=2, from_sorted_ids=True), "ranking"),
    *[
        (name, {}, "reals")
        for name in ["LogCoshError", "PearsonCorrelation", "ConcordanceCorrelation"]
    ],
    ("RootMeanSquaredError", {}, "reals column"),
    ("R2Score", {}, "reals column"),
    ("R2Score", dict(class_aggregation=None), "reals"),
    ("R2Score", dict(class_aggregation="variance_weighted_average", num_regressors=2), "reals"),
    *[(name, dict(thresholds=[0.6, 0.3]), "bits") for name in COUNTS],
    *[
        (name, settings, "one_hot bits")
        for name in ["Precision", "Recall"]
        for settings in [{}, dict(top_k=2), dict(class_id=1, thresholds=0.2)]
    ],
    ("PrecisionAtRecall", dict(recall=0.6), "bits"),
    ("RecallAtPrecision", dict(precision=0.5, num_thresholds=9), "bits"),
    ("SensitivityAtSpecificity", dict(specificity=0.5, class_id=2), "bits"),
    ("SpecificityAtSensitivity", dict(sensitivity=0.5), "bits"),
    *[
        ("AUC", dict(curve=curve, summation_method=method), "bits")
        for curve in ["ROC", "PR", "PRGAIN"]
        for method in ["interpolation", "minoring", "majoring"]
    ],
    ("AUC", dict(thresholds=[0.7, 0.2], label_weights=[1, 2, 3]), "bit_logits bits"),
    ("AUC", dict(multi_label=True, label_weights=[1, 2, 3], from_logits=True), "bit_logits"),
    *[("F1Score", dict(average=each), "one_hot") for each in [None, "micro", "macro", "weighted"]],
    ("FBetaScore", dict(beta=2.0, threshold=0.4), "bits"),
    ("IoU", dict(num_classes=4, target_class_ids=[0, 2, 3]), "ids"),
    ("MeanIoU", dict(num_classes=4, ignore_class=1, sparse_y_pred=False), "classes"),
    ("BinaryIoU", dict(threshold=0.4), "bit"),
    ("OneHotIoU", dict(num_classes=4, target_class_ids=[1, 3]), "one_hot"),
    ("OneHotMeanIoU", dict(num_classes=4), "one_hot"),
]
PARTS = [
    (regularizers, "L1", {}),
    (regularizers, "L2", dict(l2=0.3)),
    (regularizers, "L1L2", dict(l1=0.2, l2=0.3)),
    (regularizers, "OrthogonalRegularizer", {}),
    (regularizers, "OrthogonalRegularizer", dict(factor=2.0, mode="columns")),
    (constraints, "NonNeg", {}),
    (constraints, "MaxNorm", dict(max_value=3)),
    (constraints, "UnitNorm", dict(axis=1)),
    (constraints, "MinMaxNorm", dict(min_value=1.5, max_value=2, rate=0.5, axis=1)),
]
FTRL = dict(l1_regularization_strength=0.2, l2_shrinkage_regularization_strength=0.1, beta=0.3)
OPTIMIZERS = [
    *[(name, {}) for name in ["Adadelta", "Adamax", "Nadam", "Lamb", "Lion", "Ftrl"]],
    ("Lamb", dict(weight_decay=0.5)),
    ("Ftrl", dict(l2_regularization_strength=0.4, **FTRL)),
]


def tensors(data, weighted, rows=slice(None)):
    y, p, *mask = DATA[data]
    p = tf.constant(p[rows], "float32")
    if mask:
        p._keras_mask = tf.constant(mask[0][rows])
    weights = tf.constant(WEIGHTS[rows, None] if mask else WEIGHTS[rows], "float32")
    return tf.constant(y[rows], "float32"), p, weights if weighted else None


def loss_of(name, settings, data, weighted):
    y, p, weights = tensors(data, weighted)
    with tf.GradientTape() as tape:
        tape.watch(p)
        value = getattr(losses, name)(**settings)(y, p, weights)
    return {"value": value.numpy(), "gradient": tape.gradient(value, p).numpy()}


def metric_of(name, settings, data, weighted):
    keras.backend.clear_session()
    metric = getattr(metrics, name)(**settings)
    for rows in [slice(5), slice(5, None)]:
        metric.update_state(*tensors(data, weighted, rows))
    return {"value": metric.result().numpy(), "key": metric.name}


def cases(table, compute):
    return [
        dict(name=name, settings=settings, data=data, weighted=weighted)
        | compute(name, settings, data, weighted)
        for name, settings, names in table
        for data in names.split()
        for weighted in [False, True]
    ]


def descend(name, settings):
    """Five steps on the squared distance between the two arrays of `reals`."""
    target, start = DATA["reals"]
    variable = keras.Variable(start, dtype="float32")
    optimizer = getattr(optimizers, name)(learning_rate=0.1, **settings)
    for _ in range(5):
        optimizer.apply([2 * (variable - target.astype("float32"))], [variable])
    return dict(name=name, settings=settings, value=variable.numpy())


def record():
    matrix = tf.constant(DATA["reals"][1], "float32")
    restarts = [dict(m_mul=0.5, alpha=0.1), dict(t_mul=1.0)]
    return {
        "data": DATA,
        "weights": WEIGHTS,
        "losses": cases(LOSSES, loss_of),
        "metrics": cases(METRICS, metric_of),
        "parts": [
            dict(name=name, settings=each, value=getattr(module, name)(**each)(matrix).numpy())
            for module, name, each in PARTS
        ],
        "optimizers": [descend(*each) for each in OPTIMIZERS],
        "restarts": [
            dict(
                settings=each,
                value=[float(schedules.CosineDecayRestarts(1.0, 3.3, **each)(i)) for i in range(16)],
            )
            for each in restarts
        ],
    }
