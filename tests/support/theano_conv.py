"""Have Theano 1.0 build and import its cuDNN convolution, and print the cuDNN that got mapped.

A made-up context takes the place of the GPU, so nothing is computed.
"""

import ctypes
import os
import sys
import types

import theano
from theano.gof import CLinker, FunctionGraph, cmodule
from theano.gpuarray import dnn
from theano.gpuarray import type as gpu_type

if not dnn.dnn_present():
    sys.exit(f"no cuDNN: {dnn.dnn_present.msg}")


class Context(types.SimpleNamespace):
    __hash__ = object.__hash__


gpu_type._context_reg[None] = Context(
    kind=b"cuda", bin_id=b"compute_61", cudnn_handle=ctypes.c_void_p(8)
)
tensor = gpu_type.GpuArrayType("float32", [False] * 4)
descriptor = dnn.CUDNNDataType("cudnnConvolutionDescriptor_t")
inputs = [tensor(), tensor(), tensor(), descriptor()]
inputs += [theano.scalar.float32(), theano.scalar.float32()]
graph = FunctionGraph(inputs, [dnn.GpuDnnConv()(*inputs)], clone=False)
CLinker().accept(graph).compile_cmodule(cmodule.dlimport_workdir(theano.config.compiledir))

with open("/proc/self/maps") as maps:
    for path in sorted({line[line.index("/") :] for line in maps if "/libcudnn" in line}):
        print("mapped", path, end="", flush=True)
# Leaving normally would free the made-up handle.
os._exit(0)
