from keras_cases.recording import case
from models.recording import real


@case("keras3", "keras3_h5", "keras2", "keras2_h5")
def dense(keras):
    layers = [keras.layers.Dense(3, "tanh"), keras.layers.Dense(2, use_bias=False)]
    return keras.Sequential([keras.Input((5, 4)), *layers]), [real(2, 5, 4)]
