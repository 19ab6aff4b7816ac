"""Import PyTorch, call into its cuDNN as far as works without a GPU, and list what is mapped."""

import ctypes
import os

import torch

torch.backends.cudnn.version()
cudnn = ctypes.CDLL("libcudnn.so.9")
descriptor = ctypes.c_void_p()
assert cudnn.cudnnCreateTensorDescriptor(ctypes.byref(descriptor)) == 0
assert cudnn.cudnnCreateConvolutionDescriptor(ctypes.byref(descriptor)) == 0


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


# cuDNN's core opens this part by these names, but only once it has a GPU.
minor, patch = divmod(cudnn.cudnnGetVersion() % 10000, 100)
suffixes = (f"9.{minor}.{patch}", f"9.{minor}", "9")
open_as("libcudnn_graph.so.9", [f"libcudnn_heuristic.so.{end}" for end in suffixes])

with open("/proc/self/maps") as maps:
    paths = {line.split(maxsplit=5)[-1].strip() for line in maps}
for path in sorted(paths):
    if path.rpartition("/")[2].startswith(("libcu", "libnv", "libnccl")):
        print("mapped", path)
