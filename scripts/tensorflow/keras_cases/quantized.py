from keras_cases.recording import case, quantized
from models.recording import real, whole


def weights_only(keras):
    return {"config": keras.quantizers.Int8QuantizationConfig(activation_quantizer=None)}


def dense_layers(keras):
    layers = [keras.layers.Dense(9, "relu"), keras.layers.Dense(2, use_bias=False)]
    return keras.Sequential([keras.Input((None, 4)), *layers]), [real(2, 5, 4)]


@case("keras3", "keras3_h5")
@quantized()
def dense(keras):
    return dense_layers(keras)


@case()
@quantized(weights_only)
def dense_with_float_inputs(keras):
    return dense_layers(keras)


@case()
@quantized()
def dense_with_lora(keras):
    return keras.Sequential([keras.Input((4,)), keras.layers.Dense(3, lora_rank=2)]), [real(2, 4)]


@case()
@quantized()
def einsum_dense(keras):
    x = keras.Input((3, 4, 5))
    layers = [
        keras.layers.EinsumDense("abcd,def->abcef", (3, 4, 2, 3), bias_axes="f"),
        keras.layers.EinsumDense("abcd,cde->abe", (3, 2), "relu", bias_axes="e"),
        keras.layers.EinsumDense("abcd,ecd->abe", (3, 2)),
        keras.layers.EinsumDense("abcd,bde->abce", (3, 4, 2), bias_axes="be"),
        keras.layers.EinsumDense("abcd,be->aecd", (2, 4, 5)),
        keras.layers.EinsumDense("abcd,bcde->ae", (2,)),
    ]
    return keras.Model(x, [layer(x) for layer in layers]), [real(2, 3, 4, 5)]


@case()
@quantized()
def attention(keras):
    ids = keras.Input((None,), dtype="int32")
    x = keras.layers.Embedding(9, 6)(ids)
    heads = keras.layers.MultiHeadAttention(2, 3, name="heads.0")(x, x, use_causal_mask=True)
    groups = keras.layers.GroupQueryAttention(3, 4, 2)(x, x)
    return keras.Model(ids, [heads, groups]), [whole(9, 2, 5)]


@case()
@quantized()
def reversible_embeddings(keras):
    ids = keras.Input((3,), dtype="int32")
    tables = [keras.layers.ReversibleEmbedding(7, 4, tie_weights=is_tied) for is_tied in [True, False]]
    logits = [table(table(ids), reverse=True) for table in tables]
    return keras.Model(ids, logits), [whole(7, 2, 3)]
