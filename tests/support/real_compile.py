"""Has a package compile a kernel in its own way, with no GPU: real_compile.py NAME [SM].

The exit status is 0 only if that works. Only what asks the driver about the GPU is replaced.
"""

import glob
import importlib
import math
import os
import pathlib
import sys
import tempfile
import types

NAME = sys.argv[1]
SM = int(sys.argv[2]) if len(sys.argv) > 2 else 80
CC = divmod(SM, 10)
KERNEL = "#include <cuda/std/type_traits>\n__global__ void k(float *x) { *x = sinf(*x); }\n"


def kernel_file():
    path = pathlib.Path(tempfile.mkdtemp()) / "kernel.cu"
    path.write_text(KERNEL)
    return path


def triton():
    global tl
    import triton
    import triton.language as tl
    from triton.backends.compiler import GPUTarget

    @triton.jit
    def kernel(x):
        tl.store(x, 1.0)

    key = 0 if triton.__version__.startswith("3.0") else "x"
    source = triton.compiler.ASTSource(kernel, {key: "*fp32"})
    triton.compile(source, target=GPUTarget("cuda", SM, 32))


def jax():
    os.environ["JAX_PLATFORMS"] = "cpu"
    import jax
    import jax_plugins
    from jax._src.lib import xla_client

    (plugin,) = glob.glob(jax_plugins.__path__[0] + "/xla_cuda*/xla_cuda_plugin.so")
    importlib.import_module("jax_plugins." + plugin.split("/")[-2])._load_nvidia_libraries()
    api = xla_client.load_pjrt_plugin_dynamically("cuda", plugin)
    xla_client.initialize_pjrt_plugin("cuda")
    config = f"""platform_name: "CUDA" gpu_device_info {{
        threads_per_block_limit: 1024 threads_per_warp: 32 threads_per_core_limit: 2048
        shared_memory_per_block: 49152 shared_memory_per_core: 98304 core_count: 80
        fpus_per_core: 64 block_dim_limit_x: 2147483647 block_dim_limit_y: 65535
        block_dim_limit_z: 65535 memory_bandwidth: 898048000000 l2_cache_size: 6291456
        clock_rate_ghz: 1.5 registers_per_core_limit: 65536 registers_per_block_limit: 65536
        cuda_compute_capability {{ major: {CC[0]} minor: {CC[1]} }} }}"""
    topology = xla_client.make_c_api_device_topology(
        api, "", target_config=config, topology="1x1x1"
    )
    device = jax.sharding.SingleDeviceSharding(topology._make_compile_only_devices()[0])
    jax.jit(jax.numpy.sin).lower(jax.ShapeDtypeStruct((8,), "float32", sharding=device)).compile()


def cupy():
    from cupy._core import core
    from cupy_backends.cuda.libs import nvrtc

    program = nvrtc.createProgram(
        "#include <cupy/carray.cuh>\n#include <cuda_fp16.h>", "k.cu", [], []
    )
    nvrtc.compileProgram(program, [*core.assemble_cupy_compiler_options(()), f"-arch=sm_{SM}"])


def sine(x):
    x[0] = math.sin(x[0])


def numba():
    from numba import cuda, float32

    cuda.compile_ptx(sine, (float32[:],), cc=CC)


def numba_cuda():
    from numba import cuda, float32
    from numba.cuda.cudadrv.driver import _Linker

    linker = _Linker(cc=CC, lto=True)
    linker.add_ltoir(
        cuda.compile(sine, (float32[:],), cc=CC, device=False, abi="numba", output="ltoir")[0]
    )
    linker.complete()


def pretend_gpu():
    import torch

    properties = types.SimpleNamespace(major=CC[0], minor=CC[1])
    torch.cuda.is_available = lambda: True
    torch.cuda.get_device_properties = lambda *_: properties
    torch.cuda.get_device_capability = lambda *_: CC
    os.environ.update(DS_ACCELERATOR="cuda", TORCH_CUDA_ARCH_LIST=f"{CC[0]}.{CC[1]}")


def deepspeed_import():
    import torch._dynamo  # noqa: F401

    pretend_gpu()
    import deepspeed  # noqa: F401


def deepspeed():
    deepspeed_import()
    from deepspeed.ops.op_builder import builder
    from torch.utils.cpp_extension import load

    builder.assert_no_cuda_mismatch()
    load("kernel", [str(kernel_file())], is_python_module=False)


def flashinfer():
    os.environ["FLASHINFER_CUDA_ARCH_LIST"] = f"{CC[0]}.{CC[1]}"
    from flashinfer.jit import gen_jit_spec

    gen_jit_spec("kernel", [kernel_file()]).build(verbose=True)


globals()[NAME]()
