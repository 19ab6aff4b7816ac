"""Import PyTorch, call into its cuDNN as far as works without a GPU, and list what is mapped."""

import ctypes

import torch
from cudnn_parts import open_heuristic

torch.backends.cudnn.version()
cudnn = ctypes.CDLL("libcudnn.so.9")
descriptor = ctypes.c_void_p()
assert cudnn.cudnnCreateTensorDescriptor(ctypes.byref(descriptor)) == 0
assert cudnn.cudnnCreateConvolutionDescriptor(ctypes.byref(descriptor)) == 0
open_heuristic(cudnn)

with open("/proc/self/maps") as maps:
    paths = {line.split(maxsplit=5)[-1].strip() for line in maps}
for path in sorted(paths):
    if path.rpartition("/")[2].startswith(("libcu", "libnv", "libnccl")):
        print("mapped", path)
