"""Open the part of cuDNN 9 that its core opens only once it has a GPU."""

import ctypes
import os


class SearchDir(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("flags", ctypes.c_uint))


class SearchOrder(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("count", ctypes.c_uint),
        ("dirs", SearchDir * 1024),
    )


def open_as(library, names):
    """Load the file that glibc would give `library` for the first of `names` that it finds."""
    serinfo, serinfo_size = 4, 5
    handle, order = ctypes.c_void_p(ctypes.CDLL(library)._handle), SearchOrder()
    for request in (serinfo_size, serinfo):
        assert ctypes.CDLL(None).dlinfo(handle, request, ctypes.byref(order)) == 0
    dirs = [os.fsdecode(entry.name) for entry in order.dirs[: order.count]]
    paths = (os.path.join(folder, name) for name in names for folder in dirs)
    ctypes.CDLL(next(path for path in paths if os.path.exists(path)))


def open_heuristic(cudnn):
    minor, patch = divmod(cudnn.cudnnGetVersion() % 10000, 100)
    suffixes = (f"9.{minor}.{patch}", f"9.{minor}", "9")
    open_as("libcudnn_graph.so.9", [f"libcudnn_heuristic.so.{end}" for end in suffixes])
