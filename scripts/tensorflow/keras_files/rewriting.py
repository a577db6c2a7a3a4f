"""Turns an .h5 file into what other tools, and versions that no longer install, would have written."""

import itertools
import json

import h5py
import numpy as np


def weights_in(file):
    """For each layer in the order of their names: its group, and its weights by name."""
    for name in sorted(file["model_weights"].attrs["layer_names"]):
        group = file["model_weights"][name]
        yield group, {each: group[each][()] for each in group.attrs["weight_names"]}


def replace_weights(path, change):
    """`change` gives the arguments of `create_dataset` for each value."""
    with h5py.File(path, "r+") as file:
        for group, weights in weights_in(file):
            for name, value in weights.items():
                del group[name]
                group.create_dataset(name, **change(value))


def compress(path):
    options = {"compression": "gzip", "shuffle": True, "fletcher32": True}
    replace_weights(path, lambda value: {"data": value, "chunks": (2,) * value.ndim, **options})


def vary_types(path):
    types = itertools.cycle(["<f8", ">f4", ">f8"])
    replace_weights(path, lambda value: {"data": value.astype(next(types))})


def to_theano(path):
    replace_weights(path, lambda value: {"data": value[::-1, ::-1] if value.ndim == 4 else value})
    with h5py.File(path, "r+") as file:
        file.attrs["backend"] = "theano"


def to_latest(path):
    older = path.rename(path.with_name("older"))
    with h5py.File(older) as source, h5py.File(path, "w", libver="latest") as target:
        target.attrs.update(source.attrs)

        def copy(name, item):
            if isinstance(item, h5py.Dataset):
                target[name] = item[()]
            else:
                target.create_group(name).attrs.update(item.attrs)

        source.visititems(copy)


def to_chunked_bytes(path):
    """Strings of a fixed length, and lists cut into parts, as those of a large model are."""
    with h5py.File(path, "r+") as file:
        for name, text in file.attrs.items():
            file.attrs[name] = np.bytes_(text)
        lists = [(group, "weight_names") for group, _ in weights_in(file)]
        for group, name in [*lists, (file["model_weights"], "layer_names")]:
            names = np.array([each.encode() for each in group.attrs.pop(name)])
            for index, part in enumerate(np.array_split(names, 2)):
                group.attrs[f"{name}{index}"] = part


def sort_layer_by_layer(path):
    """Some versions did not list a nested model's trainable weights first."""
    with h5py.File(path, "r+") as file:
        inner = json.loads(file.attrs["model_config"])["config"]["layers"][1]["config"]["layers"]
        order = [layer["config"]["name"] for layer in inner]
        attributes = file["model_weights/base"].attrs
        names = attributes["weight_names"]
        attributes["weight_names"] = sorted(names, key=lambda name: order.index(name.split("/")[0]))


def to_tfjs(path):
    with h5py.File(path) as file:
        weights = [each for _, layer in weights_in(file) for each in layer.items()]
        topology = {**file.attrs, "model_config": json.loads(file.attrs["model_config"])}
    specs = [
        {"name": name.removesuffix(":0"), "shape": value.shape, "dtype": "float32"}
        for name, value in weights
    ]
    manifest = [{"paths": ["weights.bin"], "weights": specs}]
    model = {"format": "layers-model", "modelTopology": topology, "weightsManifest": manifest}
    path.with_name("model.json").write_text(json.dumps(model))
    path.with_name("weights.bin").write_bytes(b"".join(value.tobytes() for _, value in weights))
    path.unlink()


def keras1_settings(kind, new):
    image = {"border_mode": new.get("padding"), "dim_ordering": "tf"}
    affine = {"init": "glorot_uniform", "activation": new.get("activation"), "W_regularizer": None}
    sizes = new.get("kernel_size", [None])
    convolution = {**affine, "nb_filter": new.get("filters"), "bias": True}
    recurrent = {
        **affine,
        "output_dim": new.get("units"),
        "inner_activation": "hard_sigmoid",
        "inner_init": "orthogonal",
        "return_sequences": new.get("return_sequences"),
        "consume_less": "cpu",
        "dropout_W": 0.0,
        "dropout_U": 0.0,
    }
    return {
        "Dense": {**affine, "output_dim": new.get("units"), "input_dim": 20, "bias": True},
        "Conv1D": {**convolution, "filter_length": sizes[0], "subsample_length": 1},
        "Conv2D": {**convolution, **image, "nb_row": sizes[0], "nb_col": sizes[-1]},
        "MaxPooling2D": {**image, "pool_size": [2, 2], "strides": [2, 2]},
        "Embedding": {"input_dim": 5, "output_dim": 2, "init": "uniform", "dropout": 0.0},
        "LSTM": {**recurrent, "forget_bias_init": "one"},
        "GRU": recurrent,
        "Flatten": {},
    }[kind]


def keras1_weights(kind, values):
    if kind == "Conv1D":
        return {"W": values[0][:, None], "b": values[1]}
    if kind not in ["LSTM", "GRU"]:
        return dict(zip("Wb", values))
    joined, stored = ("ifco", "icfo") if kind == "LSTM" else ("zrh", "zrh")
    return {
        f"{part}_{gate}": np.split(value, len(joined), -1)[joined.index(gate)]
        for gate in stored
        for part, value in zip("WUb", values)
    }


def to_keras1(path):
    with h5py.File(path, "r+") as file:
        start, *layers = json.loads(file.attrs["model_config"])["config"]["layers"]
        for layer in layers:
            kind, name = layer["class_name"], layer["config"]["name"]
            layer["config"] = {"name": name, **keras1_settings(kind, layer["config"])}
            layer["class_name"] = kind.replace("Conv", "Convolution")
            group = file["model_weights"][name]
            values = [group.pop(each)[()] for each in group.attrs["weight_names"]]
            weights = {f"{name}_{k}:0": v for k, v in keras1_weights(kind, values).items()}
            group.update(weights)
            group.attrs["weight_names"] = [each.encode() for each in weights]
        layers[0]["config"]["batch_input_shape"] = start["config"]["batch_input_shape"]
        layers[0]["config"]["input_dtype"] = start["config"]["dtype"]
        file.attrs["model_config"] = json.dumps({"class_name": "Sequential", "config": layers})
        file.attrs["keras_version"] = "1.2.2"
        del file.attrs["backend"]
