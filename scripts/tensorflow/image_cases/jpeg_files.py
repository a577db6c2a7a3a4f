"""Small JPEG files, written by the libjpeg-turbo that conda-forge installs with TensorFlow."""

import ctypes
import pathlib
import struct
import subprocess
import sys

import numpy as np

HEIGHT, WIDTH = 35, 43
PREFIX = pathlib.Path(sys.prefix)


def picture(channels, noise=25):
    ys, xs, planes = np.mgrid[:HEIGHT, :WIDTH, :channels]
    waves = 128 + 110 * np.sin(xs / (3 + planes) + ys / (9 - 2 * planes))
    return np.clip(waves + np.random.default_rng(1).normal(0, noise, waves.shape), 0, 255).astype("u1")


def cjpeg(options, noise=25):
    ppm = b"P6 %d %d 255\n" % (WIDTH, HEIGHT) + picture(3, noise).tobytes()
    return subprocess.check_output([PREFIX / "bin/cjpeg", *options.split()], input=ppm)


def ycck():
    """cjpeg reads no CMYK."""
    library = ctypes.CDLL(str(next(PREFIX.glob("lib/libturbojpeg.*"))))
    library.tjInitCompress.restype = ctypes.c_void_p
    handle, data, size = ctypes.c_void_p(library.tjInitCompress()), ctypes.c_void_p(), ctypes.c_ulong()
    cmyk, subsampling, quality = 11, 2, 75
    arguments = [WIDTH, 0, HEIGHT, cmyk, ctypes.byref(data), ctypes.byref(size), subsampling, quality, 0]
    assert library.tjCompress2(handle, picture(4).tobytes(), *arguments) == 0
    return ctypes.string_at(data, size.value)


def exif(orientation):
    """Odd orientations are little-endian."""
    order, mark = ("<", b"II") if orientation % 2 else (">", b"MM")
    width = struct.pack(order + "HHII", 0x100, 4, 1, WIDTH)
    turn = struct.pack(order + "HHIHH", 0x112, 3, 1, orientation, 0)
    return mark + struct.pack(order + "HIH", 42, 8, 2) + width + turn + bytes(4)


def with_app1(jpeg, data):
    return jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(data) + 2) + data + jpeg[2:]


def jpeg_files():
    files = {
        "420": cjpeg(""),
        "422": cjpeg("-sample 2x1"),
        "440": cjpeg("-sample 1x2"),
        "411": cjpeg("-sample 4x1"),
        "444": cjpeg("-sample 1x1"),
        "best": cjpeg("-quality 100", noise=80),
        # Black and white overflow the fast DCT.
        "harsh": cjpeg("-quality 5 -baseline -sample 1x1 -rgb", noise=5000),
        "grey": cjpeg("-grayscale"),
        "rgb": cjpeg("-rgb"),
        "progressive": cjpeg("-progressive"),
        "arithmetic": cjpeg("-arithmetic"),
        "restarts": cjpeg("-restart 1"),
        "ycck": ycck(),
    }
    data, at = files["ycck"], files["ycck"].index(b"Adobe")
    files["cmyk"] = data[: at + 11] + b"\0" + data[at + 12 :]
    files["cmyk-unmarked"] = data[: at - 4] + data[at + 12 :]
    for orientation in range(1, 9):
        turned = with_app1(files["420"], b"Exif\0\0" + exif(orientation))
        files[f"turned{orientation}"] = with_app1(turned, b"http://ns.adobe.com/xap/1.0/\0")
    for name in ["420", "progressive", "restarts"]:
        files[f"cut-{name}"] = files[name][:-150]
    files["cut-header"] = files["420"][:100]
    files["cut-end"] = files["420"][:-2]
    return {f"{name}.jpg": data for name, data in files.items()}
