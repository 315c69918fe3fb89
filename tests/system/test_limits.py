"""Each limit that the manual states is refused by name, in a daemon that may not take the memory that was asked for."""

import io
import struct

import numpy as np
import pytest
import tifffile

from daemon import KINECT, SAMPLES, Daemon, encoded, npy, ok, refused
from parts import BOX, ply
from raw_http import SPECK, read_reply
from tiny_place import Map

pytestmark = pytest.mark.uninstrumented  # the sanitizers reserve terabytes

CAP_MIB = 400  # of which the threads' stacks take about half
SIDE = 12000


def blank_tiff():
    file, tile = io.BytesIO(), np.zeros((2000, 2000), np.uint16)
    tifffile.imwrite(
        file, (tile for _ in range(36)), shape=(SIDE, SIDE), dtype="u2", tile=tile.shape, compression="zlib"
    )
    return file.getvalue()


def announce(daemon, start, mebibytes):
    connection = daemon.connect()
    connection.sendall(f"{start} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {mebibytes << 20}\r\n\r\n".encode())
    return read_reply(connection, *start.split())


def depth(daemon, file, **more):
    return daemon.grasps(depth=file, intrinsics=KINECT, depth_scale=0.001, **more)


def many_triangles():
    header = ply(BOX).partition(b"end_header")[0].replace(b"ascii", b"binary_little_endian")
    header = header.replace(b"vertex 36", b"vertex 3").replace(b"face 12", b"face 2000001").replace(b"double", b"float")
    return header + b"end_header\n" + np.eye(3, dtype="f4").tobytes() + struct.pack("<B3i", 3, 0, 1, 2) * 2000001


LIMITS = {
    "a PNG's pixels": (lambda d: d.grasps(image=encoded(np.zeros((SIDE, SIDE), bool))), 413, "megapixels"),
    "a JPEG's": (lambda d: d.grasps(image=encoded(np.zeros((6000, 6000), np.uint8), "JPEG")), 413, "megapixels"),
    "a TIFF's": (lambda d: depth(d, blank_tiff()), 413, "megapixels"),
    "an NPY's": (lambda d: d.grasps(image=SPECK, mask=npy(np.zeros((6000, 6000), bool))), 413, "megapixels"),
    "a PGM's": (lambda d: depth(d, b"P5 12000 12000 65535 "), 413, "megapixels"),
    "raw depth's": (lambda d: depth(d, b"0", depth_format="32FC1", depth_size=(SIDE, SIDE)), 413, "megapixels"),
    "a side": (lambda d: d.grasps(image=encoded(np.zeros((1, 65536), bool))), 413, "65535 a side"),
    "a JSON body": (lambda d: d.put("/v1/cameras/c", data=b" " * 65537), 413, "65536"),
    "JSON's nesting": (lambda d: d.put("/v1/cameras/c", data=b"[" * 60000), 400, "malformed"),
    "a name": (lambda d: d.put("/v1/maps/" + "n" * 65), 400, "does not match"),
    "a tag": (lambda d: d.grasps(image=SPECK, tag="t" * 257), 400, "256 bytes"),
    "count": (lambda d: d.grasps(image=SPECK, count=101), 400, "1 to 100"),
    "a page": (lambda d: d.get("/v1/cameras?limit=1001"), 400, "1 to 1000"),
    "a query's pictures": (lambda d: Map(d).ask(*[SPECK] * 9), 400, "at most 8"),
    "metadata": (lambda d: d.post_frame(Map(d).path + "/keyframes", image=SPECK, metadata="1" * 4097), 400, "4096"),
    "triangles": (lambda d: d.put("/v1/objects/o?unit=m", data=many_triangles()), 400, "triangles"),
}


@pytest.fixture(scope="module")
def capped(tmp_path_factory, light_models, tiny_models):
    flags = ["--models", f"{light_models},{tiny_models}", "--threads", 1]
    # As in the systemd unit. Otherwise OpenBLAS maps 128 MiB for each core, and waits for ever if it cannot.
    wrapper = ["env", "OPENBLAS_NUM_THREADS=1", "prlimit", f"--data={CAP_MIB << 20}:"]
    with Daemon(tmp_path_factory.mktemp("capped"), *flags, wrapper=wrapper) as daemon:
        yield daemon
        assert ok(daemon.grasps(image=(SAMPLES / "table.jpg").read_bytes()))["grasps"]


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit(capped, name):
    send, status, cause = LIMITS[name]
    refused(send(capped), status, cause)


@pytest.mark.parametrize(
    ("start", "mebibytes", "setting"),
    [("POST /v1/grasps", 161, "max-request-mib"), ("PUT /v1/maps/m/file", 16385, "max-import-mib")],
)
def test_a_body_is_refused_from_its_headers(capped, start, mebibytes, setting):
    status, problem = announce(capped, start, mebibytes)
    assert (status, setting in problem["detail"]) == (413, True)
