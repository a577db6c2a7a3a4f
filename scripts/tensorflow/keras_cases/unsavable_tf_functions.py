"""TensorFlow's functions that Keras 3 has no ops for, so that their models cannot be saved."""

import numpy as np
import tensorflow as tf

from keras_cases.operations import expressions


@expressions("keras2_h5")
def direct(keras, x, v, m, n, image):
    batch, size = tf.shape(x)[0], tf.shape(x)[2]
    return [
        *[v[:, : size - 1], v[:, n[0, 0]], v[v > 0], tf.constant([1.0, 2.0, 4.0])[n[0, 1]]],
        *[tf.shape(x), tf.rank(x), tf.range(batch), tf.range(0.0, v[0, 0] ** 2 + 1)],
        *[tf.zeros([batch, 2]), tf.ones([batch]), tf.fill([batch, 1], 2.0)],
        tf.tile(v[:1], [batch, 1]),
        tf.broadcast_to(v[:, :1], tf.shape(v)),
        tf.pad(v, [[0, 0], [0, batch]]),
        tf.gather(v, n, batch_dims=1),
        tf.gather_nd(x, [[1, 0]]),
        tf.where(v > 0),
        tf.boolean_mask(v, v[0] > 0, axis=1),
        tf.sequence_mask(n, 3),
        tf.reverse_sequence(v, n[:, 0], 1),
        tf.cumsum(v, 1, exclusive=True, reverse=True),
        tf.linalg.band_part(m, -1, 0),
        tf.linalg.diag(v[:, :2]),
        tf.linalg.inv(m + 3 * np.eye(2)),
        tf.math.lgamma(m),
        tf.math.xlogy(m, m),
        tf.math.unsorted_segment_sum(v[0], [0, 1, 0, 1], 2),
        tf.tensor_scatter_nd_update(v, [[0, 1]], [5.0]),
        tf.abs(tf.signal.stft(v, 2, 1)),
        tf.image.resize(image[..., :1], tf.shape(x)[1:], "nearest"),
        tf.compat.v1.image.resize_bilinear(image[..., :1], (2, 3), align_corners=True),
        tf.image.crop_and_resize(image, [[0.0, 0.0, 1.0, 0.5]], [1], (2, 1)),
    ]
