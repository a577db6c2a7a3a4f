import numpy as np

from keras_cases.recording import case
from models.recording import real, whole

# Padding at the end, at the start, in the middle, and throughout.
PADDED = np.array([[3, 1, 2, 0, 0], [0, 0, 4, 1, 2], [2, 0, 0, 3, 1], [0, 0, 0, 0, 0]], np.int32)


def flat(*outputs):
    return [y for each in outputs for y in (flat(*each) if isinstance(each, (list, tuple)) else [each])]


def embedded(keras, length=None):
    ids = keras.Input((length,), dtype="int32")
    return ids, keras.layers.Embedding(5, 3, mask_zero=True)(ids)


@case("keras3", "keras2_h5")
def recurrent(keras):
    L = keras.layers
    x = keras.Input((None, 3))
    outputs = flat(
        L.SimpleRNN(2, "relu", go_backwards=True, return_sequences=True)(x),
        L.GRU(2, return_state=True)(x),
        L.GRU(3, reset_after=False, recurrent_activation="hard_sigmoid", dropout=0.5)(x),
        L.GRU(1, use_bias=False, return_sequences=True)(x),
        L.LSTM(2, "softsign", return_sequences=True, return_state=True, recurrent_dropout=0.5)(x),
        L.RNN([L.LSTMCell(3), L.GRUCell(2)], return_sequences=True, return_state=True)(x),
        L.Bidirectional(L.LSTM(2, return_sequences=True), merge_mode="ave")(x),
        L.Bidirectional(L.GRU(2, return_state=True), merge_mode=None)(x),
        L.Bidirectional(L.GRU(2), backward_layer=L.SimpleRNN(3, go_backwards=True))(x),
    )
    return keras.Model(x, outputs), [real(2, 4, 3)]


@case("keras3", "keras2_h5")
def initial_states(keras):
    L = keras.layers
    x, h, c = keras.Input((4, 3)), keras.Input((2,)), keras.Input((2,))
    outputs = flat(
        L.LSTM(2, unroll=True, return_state=True)(x, initial_state=[h, c]),
        L.GRU(2, return_sequences=True)(x, initial_state=h),
        L.Bidirectional(L.SimpleRNN(2), merge_mode="mul")(x, initial_state=[h, c]),
    )
    return keras.Model([x, h, c], outputs), [real(2, 4, 3), real(2, 2), real(2, 2)]


@case("keras3", "keras2_h5")
def masked_recurrent(keras):
    L = keras.layers
    ids, x = embedded(keras, 5)
    outputs = flat(
        L.LSTM(2, return_sequences=True, return_state=True)(x),
        L.GRU(2, return_sequences=True, zero_output_for_mask=True, go_backwards=True)(x),
        L.SimpleRNN(2, zero_output_for_mask=True)(x),
        L.SimpleRNN(2, return_sequences=True, unroll=True)(x),
        L.RNN([L.GRUCell(3), L.LSTMCell(2)], return_sequences=True)(x),
        L.GRU(2)(L.TimeDistributed(L.Dense(2))(L.Bidirectional(L.LSTM(2, return_sequences=True))(x))),
    )
    return keras.Model(ids, outputs), [PADDED]


@case("keras3")
def masks_beside_initial_states(keras):
    ids, x = embedded(keras)
    h = keras.Input((2,))
    gru = keras.layers.GRU(2, return_sequences=True)
    outputs = [gru(x, initial_state=h), gru(x, initial_state=h, mask=keras.ops.greater(ids, 1))]
    return keras.Model([ids, h], outputs), [PADDED, real(4, 2)]


@case("keras3")
def convolutional_lstm(keras):
    L = keras.layers
    rows, images, volumes = [keras.Input((None, *size, 2)) for size in [(6,), (5, 4), (3, 2, 3)]]
    outputs = flat(
        L.ConvLSTM1D(2, 2, dilation_rate=2, return_state=True)(rows),
        L.ConvLSTM2D(2, (3, 2), 2, "same", return_sequences=True, go_backwards=True)(images),
        L.ConvLSTM3D(1, 2, use_bias=False)(volumes),
        L.TimeDistributed(L.Conv2D(2, 2))(images),
    )
    inputs = [real(2, 3, 6, 2), real(2, 3, 5, 4, 2), real(2, 2, 3, 2, 3, 2)]
    return keras.Model([rows, images, volumes], outputs), inputs


@case("keras3", "keras2")
def attention(keras):
    L = keras.layers
    query, value, key, image = [keras.Input(s) for s in [(None, 3), (None, 2), (None, 3), (2, 3, 2)]]
    scores = {"return_attention_scores": True}
    outputs = flat(
        L.Attention(use_scale=True)([query, value, key], use_causal_mask=True, **scores),
        L.Attention(use_scale=True, score_mode="concat")([query, key]),
        L.AdditiveAttention()([query, key, key]),
        L.MultiHeadAttention(2, 3, value_dim=2, output_shape=(2, 2))(query, value, key, **scores),
        L.MultiHeadAttention(2, 2, use_bias=False)(query, query, use_causal_mask=True),
        L.MultiHeadAttention(2, 2)(image, image, **scores),
        L.MultiHeadAttention(1, 2, attention_axes=(2,))(image, image),
    )
    inputs = [real(2, 3, 3), real(2, 4, 2), real(2, 4, 3), real(2, 2, 3, 2)]
    return keras.Model([query, value, key, image], outputs), inputs


@case("keras3", "keras2_h5")
def masked_attention(keras):
    L = keras.layers
    ids, x = embedded(keras)
    given = keras.Input((None, None), dtype="int32")
    outputs = flat(
        L.Attention()([x, x]),
        L.AdditiveAttention(use_scale=False)([x, x], use_causal_mask=True),
        L.MultiHeadAttention(2, 2)(x, x, attention_mask=given),
    )
    return keras.Model([ids, given], outputs), [PADDED, whole(2, 4, 5, 5)]


@case("keras3")
def newer_attention(keras):
    L = keras.layers
    ids, x = embedded(keras, 5)
    y = keras.Input((5, 3))
    outputs = flat(
        L.GroupQueryAttention(2, 4, 2, use_gate=True)(y, x, use_causal_mask=True),
        L.GroupQueryAttention(2, 2, 1, sliding_window=2)(y, y, return_attention_scores=True),
        L.MultiHeadAttention(2, 2, use_gate=True, sliding_window=3, dropout=0.1)(y, x),
    )
    return keras.Model([ids, y], outputs), [PADDED, real(4, 5, 3)]


@case("keras3")
def masked_blocks(keras):
    L = keras.layers
    ids, x = embedded(keras, 5)
    for _ in range(2):
        x = L.Add()([x, L.MultiHeadAttention(2, 2, dropout=0.1)(x, x)])
    return keras.Model(ids, [x, L.GlobalAveragePooling1D()(x)]), [PADDED[:3]]
