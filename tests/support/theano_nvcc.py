"""Have the nvcc back end of Theano 0.8 link a cuDNN module as its convolutions do (Python 2)."""

import os
import tempfile

import theano
from theano.sandbox.cuda.nvcc_compiler import NVCC_compiler

SOURCE = """
#include <cudnn.h>
extern "C" int version() { return cudnnGetVersion(); }
"""

NVCC_compiler.compile_str(
    "module",
    SOURCE,
    location=tempfile.mkdtemp(dir=os.getcwd()),
    include_dirs=[theano.config.dnn.include_path],
    lib_dirs=[theano.config.dnn.library_path],
    libs=["cudnn"],
    py_module=False,
)
