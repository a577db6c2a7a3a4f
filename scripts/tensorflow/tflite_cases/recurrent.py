"""The fused recurrent operators. Each runs twice, since it keeps its state."""

import numpy as np

from tflite_cases.building import case
from tflite_cases.recording import floats, levels

BATCH, STEPS, DEPTH, UNITS = 2, 3, 5, 4
TANH, RELU = 4, 1


def matrix(b, variant, *shape):
    if "hybrid" not in variant:
        return floats(*shape)
    dtype = "uint8" if "early" in variant else "int8"
    return b.tensor(shape, dtype, scale=0.006, data=levels(*shape))


def sequence(b, variant, depth=DEPTH):
    return b.input(
        floats(STEPS, BATCH, depth) if "time major" in variant else floats(BATCH, STEPS, depth)
    )


def per_gate(variant, make, count=4):
    return [None if "CIFG" in variant else make(), *(make() for _ in range(count - 1))]


def lstm_weights(b, variant):
    """The 17 weights, the states, and the scales of layer normalization."""
    outputs = 3 if "projection" in variant else UNITS
    weights = [
        *per_gate(variant, lambda: matrix(b, variant, UNITS, DEPTH)),
        *per_gate(
            variant,
            lambda: floats(UNITS) if "diagonal" in variant else matrix(b, variant, UNITS, outputs),
        ),
        *per_gate(variant, lambda: matrix(b, variant, UNITS) if "peephole" in variant else None, 3),
        *per_gate(variant, lambda: floats(UNITS)),
        *(
            [matrix(b, variant, outputs, UNITS), floats(outputs)]
            if "projection" in variant
            else [None, None]
        ),
    ]
    norms = per_gate(variant, lambda: floats(UNITS)) if "norm" in variant else []
    return weights, [b.state(BATCH, outputs), b.state(BATCH, UNITS)], norms


def shared(variant):
    return {
        "fusedActivationFunction": RELU if "relu" in variant else TANH,
        "asymmetricQuantizeInputs": "asymmetric" in variant,
    }


def clips(variant):
    return {"cellClip": 0.5, "projClip": 0.75} if "clip" in variant else {}


@case(
    "hybrid", "hybrid, asymmetric, CIFG, peephole, projection", "early hybrid", runs=2, share=0.01
)
@case(
    "plain",
    "time major, relu, clip",
    "CIFG, peephole",
    "peephole, projection, norm, clip",
    "diagonal",
    runs=2,
)
def sequence_lstm(b, variant):
    x = sequence(b, variant)
    inputs = [x, *sum(lstm_weights(b, variant), [])]
    options = {
        "timeMajor": "time major" in variant,
        "diagonalRecurrentTensors": "diagonal" in variant,
    }
    b.op(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        inputs,
        None,
        "UnidirectionalSequenceLSTMOptions",
        **options,
        **shared(variant),
        **clips(variant),
    )


@case("plain", "CIFG, projection, norm", runs=2)
def lstm(b, variant):
    x = b.input(floats(BATCH, DEPTH))
    b.op("LSTM", [x, *sum(lstm_weights(b, variant), [])], None, "LSTMOptions", **shared(variant))


@case(runs=2, steps=2)
def integer_lstm(b):
    x = b.input(levels(BATCH, STEPS, DEPTH), scale=1 / 128, zero=3)
    weights = [b.constant(levels(UNITS, n), scale=0.004) for n in [DEPTH] * 4 + [UNITS] * 4]
    biases = [
        b.constant(levels(UNITS, dtype=np.int32, most=9000), scale=0.004 / 128) for _ in range(4)
    ]
    hidden = dict(dtype="int8", scale=1 / 160, zero=-5)
    states = [b.state(BATCH, UNITS, **hidden), b.state(BATCH, UNITS, dtype="int16", scale=2**-12)]
    inputs = [x, *weights, None, None, None, *biases, None, None, *states, None, None, None, None]
    b.op(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        inputs,
        [b.output(**hidden)],
        "UnidirectionalSequenceLSTMOptions",
        fusedActivationFunction=TANH,
    )
    b.main.operators[0].intermediates = [b.tensor([0], **hidden) for _ in range(5)]


@case()
def basic_lstm(b):
    x, output, memory = (b.input(floats(BATCH, n)) for n in (DEPTH, UNITS, UNITS))
    inputs = [x, output, floats(4 * UNITS, DEPTH + UNITS), floats(4 * UNITS), memory]
    outputs = [b.output(), b.output(), b.tensor(), b.tensor()]
    b.op("LSTM", inputs, outputs, "LSTMOptions", fusedActivationFunction=TANH, kernelType=1)


def both_ways(b, variant):
    options = {
        "timeMajor": "time major" in variant,
        "mergeOutputs": "merged" in variant,
        **shared(variant),
    }
    return [b.output() for _ in range(1 if "merged" in variant else 2)], options


@case(
    "plain",
    "time major, merged, CIFG, peephole",
    "time major, added input",
    "time major, own input",
    runs=2,
)
def bidirectional_lstm(b, variant):
    x = sequence(b, variant)
    second = sequence(b, variant) if "input" in variant else None
    forward, backward = lstm_weights(b, variant), lstm_weights(b, variant)
    added = [floats(UNITS, DEPTH) if "added" in variant else None for _ in range(8)]
    outputs, options = both_ways(b, variant)
    inputs = [x, *forward[0], *backward[0], *forward[1], *backward[1], second, *added]
    b.op(
        "BIDIRECTIONAL_SEQUENCE_LSTM",
        inputs,
        outputs,
        "BidirectionalSequenceLSTMOptions",
        **options,
    )


def rnn_weights(b, variant):
    return [
        matrix(b, variant, UNITS, DEPTH),
        matrix(b, variant, UNITS, UNITS),
        floats(UNITS),
        b.state(BATCH, UNITS),
    ]


@case(runs=2)
def rnn(b):
    b.op(
        "RNN",
        [b.input(floats(BATCH, DEPTH)), *rnn_weights(b, "")],
        None,
        "RNNOptions",
        **shared("relu"),
    )


@case("hybrid", runs=2, share=0.01)
@case("plain", "time major", runs=2)
def sequence_rnn(b, variant):
    inputs = [sequence(b, variant), *rnn_weights(b, variant)]
    b.op(
        "UNIDIRECTIONAL_SEQUENCE_RNN",
        inputs,
        None,
        "SequenceRNNOptions",
        timeMajor="time major" in variant,
        **shared(variant),
    )


@case("merged", "time major, added input", "time major, own input", runs=2)
def bidirectional_rnn(b, variant):
    x = sequence(b, variant)
    second = sequence(b, variant) if "input" in variant else None
    added = [floats(UNITS, DEPTH) if "added" in variant else None for _ in range(2)]
    outputs, options = both_ways(b, variant)
    inputs = [x, *rnn_weights(b, variant), *rnn_weights(b, variant), second, *added]
    b.op(
        "BIDIRECTIONAL_SEQUENCE_RNN", inputs, outputs, "BidirectionalSequenceRNNOptions", **options
    )


@case("hybrid", runs=4, share=0.01)
@case("relu", runs=4)
def svdf(b, variant):
    x, filters = b.input(floats(BATCH, DEPTH)), 2 * UNITS
    inputs = [
        x,
        matrix(b, variant, filters, DEPTH),
        matrix(b, variant, filters, 3),
        floats(UNITS),
        b.state(BATCH, 3 * filters),
    ]
    b.op("SVDF", inputs, None, "SVDFOptions", rank=2, **shared(variant))


@case(runs=4, steps=1)
def integer_svdf(b):
    x = b.input(levels(BATCH, DEPTH), scale=1 / 128, zero=-4)
    feature = b.constant(levels(UNITS, DEPTH), scale=1 / 128)
    over_time = b.constant(levels(UNITS, 3, dtype=np.int16, most=512), scale=1 / 512)
    bias = b.constant(levels(UNITS, dtype=np.int32, most=2**19), scale=2**-21)
    state = b.state(BATCH, 3 * UNITS, dtype="int16", scale=2**-12)
    output = b.output(dtype="int8", scale=1 / 128, zero=-128)
    b.op(
        "SVDF",
        [x, feature, over_time, bias, state],
        [output],
        "SVDFOptions",
        rank=1,
        fusedActivationFunction=RELU,
    )
