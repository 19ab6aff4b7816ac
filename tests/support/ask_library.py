"""Load a real install's libraries and print what they say of themselves, as JSON.

Usage: ask_library.py CUDART CUBLAS CUDNN
"""

import ctypes
import json
import sys


def properties(function):
    parts = []
    for which in range(3):
        value = ctypes.c_int()
        assert function(which, ctypes.byref(value)) == 0
        parts.append(str(value.value))
    return ".".join(parts)


cudart, cublas, cudnn = (ctypes.CDLL(path) for path in sys.argv[1:])
runtime = ctypes.c_int()
# Before CUDA 11, the runtime answers only when there is a driver.
answered = cudart.cudaRuntimeGetVersion(ctypes.byref(runtime)) == 0
release = f"{runtime.value // 1000}.{runtime.value % 1000 // 10}"
print(
    json.dumps(
        {
            "cudart": release if answered else None,
            "cublas": properties(cublas.cublasGetProperty),
            "cudnn": properties(cudnn.cudnnGetProperty),
            "cuda_major": cudnn.cudnnGetCudartVersion() // 1000,
        }
    )
)
