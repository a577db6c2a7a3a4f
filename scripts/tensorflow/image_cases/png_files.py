"""Small PNG files of every colour type and depth, which no encoder at hand writes."""

import struct
import zlib

import numpy as np

HEIGHT, WIDTH = 9, 13
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
SAMPLES = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
# The first row and column of each pass, and its steps.
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def pack_row(row, depth):
    bits = (row.reshape(-1, 1) >> np.arange(depth - 1, -1, -1)) & 1
    return b"\0" + np.packbits(bits).tobytes()


def png(kind, depth, transparent=False, interlaced=False, extra=b""):
    random = np.random.default_rng([kind, depth])
    pixels = random.integers(1 << depth, size=(HEIGHT, WIDTH, SAMPLES[kind]))
    if kind == PALETTE:
        extra += chunk(b"PLTE", random.bytes(3 << depth))
    if transparent:
        clear = random.bytes(1 << depth - 1) if kind == PALETTE else pixels[0, 0].astype(">u2").tobytes()
        extra += chunk(b"tRNS", clear)
    passes = ADAM7 if interlaced else [(0, 0, 1, 1)]
    rows = [pack_row(row, depth) for y, x, dy, dx in passes for row in pixels[y::dy, x::dx]]
    header = struct.pack(">IIBBBBB", WIDTH, HEIGHT, depth, kind, 0, 0, interlaced)
    data = chunk(b"IDAT", zlib.compress(b"".join(rows)))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + extra + data + chunk(b"IEND", b"")


def png_files(exif):
    files = {}
    for name, kind, depths in [
        ("grey", GREY, [1, 2, 4, 8, 16]),
        ("rgb", RGB, [8, 16]),
        ("palette", PALETTE, [1, 4, 8]),
        ("grey-alpha", GREY_ALPHA, [8, 16]),
        ("rgba", RGBA, [8, 16]),
    ]:
        for depth in depths:
            files[f"{name}{depth}"] = png(kind, depth)
            if kind < GREY_ALPHA:
                files[f"{name}{depth}-transparent"] = png(kind, depth, transparent=True)
        files[f"{name}-interlaced"] = png(kind, depths[0], interlaced=True)
    files["gamma"] = png(RGB, 8, extra=chunk(b"gAMA", struct.pack(">I", 45455)))
    files["srgb"] = png(RGB, 8, extra=chunk(b"sRGB", b"\0"))
    files["text"] = png(RGB, 8, extra=chunk(b"zTXt", b"Title\0\0" + zlib.compress(b"noise")))
    files["turned6"] = png(RGB, 8, extra=chunk(b"eXIf", exif(6)))
    files["cut"] = files["rgb8"][:200]
    files["no-end"] = files["rgb8"][:-12]
    files["bad-checksum"] = files["rgb8"][:-14] + b"??" + files["rgb8"][-12:]
    return {f"{name}.png": data for name, data in files.items()}
