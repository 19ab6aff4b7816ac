"""cudacfg's probe for a Python framework: one small convolution, compared with plain Python.

    python framework.py NAME import|compute|jit

It computes on the first GPU that CUDA_VISIBLE_DEVICES leaves.

Each line for cudacfg starts with "cudacfg", and then one of: imported, mapped PATH, or an outcome
(gpu, cpu, not-run, inconclusive, failed) with a sentence.
"""

import sys

# `python -c` looks in the working folder first, which may be anybody's clone.
if sys.path and not sys.path[0]:
    del sys.path[0]

import importlib.util
import itertools
import os
import traceback
from typing import Any, Callable, Dict, List, Tuple

CHANNELS, FILTERS, HEIGHT, WIDTH, ROWS, COLUMNS = 8, 16, 7, 10, 3, 2
OUT_HEIGHT, OUT_WIDTH = HEIGHT - ROWS + 1, WIDTH - COLUMNS + 1
X_SHAPE, W_SHAPE = (1, CHANNELS, HEIGHT, WIDTH), (FILTERS, CHANNELS, ROWS, COLUMNS)

# The inputs are quarters, so a right result has no error, and one wrong product has twice this.
TOLERANCE = 1 / 32

# The name of the GPU that computed, or "" for the CPU; and the output in the order N, C, H, W.
Result = Tuple[str, List[float]]


class NoConvolution(Exception):
    """The framework offers none to call. The argument is the GPU that it sees, or ""."""


def quarters(count: int, state: int) -> List[float]:
    values = []
    for _ in range(count):
        state = (state * 1664525 + 1013904223) % 2**32
        step = (state >> 29) - 4
        values.append((step if step < 0 else step + 1) / 4)
    return values


X = quarters(CHANNELS * HEIGHT * WIDTH, 1)
W = quarters(FILTERS * CHANNELS * ROWS * COLUMNS, 2)


def wanted() -> List[float]:
    taps = list(itertools.product(range(CHANNELS), range(ROWS), range(COLUMNS)))
    return [
        sum(
            X[(c * HEIGHT + p + r) * WIDTH + q + s] * W[k * len(taps) + tap]
            for tap, (c, r, s) in enumerate(taps)
        )
        for k, p, q in itertools.product(range(FILTERS), range(OUT_HEIGHT), range(OUT_WIDTH))
    ]


def arrays(numpy: Any) -> Tuple[Any, Any]:
    return numpy.array(X, "float32").reshape(X_SHAPE), numpy.array(W, "float32").reshape(W_SHAPE)


def with_torch(torch: Any) -> Result:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.tensor(X, device=device).reshape(X_SHAPE)
    w = torch.tensor(W, device=device).reshape(W_SHAPE)
    y = torch.nn.functional.conv2d(x, w)
    return torch.cuda.get_device_name(y.device) if y.is_cuda else "", y.flatten().tolist()


def with_tensorflow(tf: Any) -> Result:
    gpus = tf.config.list_physical_devices("GPU")
    x, w = arrays(importlib.import_module("numpy"))
    with tf.device("/GPU:0" if gpus else "/CPU:0"):
        y = tf.nn.conv2d(x.transpose(0, 2, 3, 1), w.transpose(2, 3, 1, 0), 1, "VALID")
    name = ""
    if "GPU" in y.device:
        name = tf.config.experimental.get_device_details(gpus[0]).get("device_name", y.device)
    return name, y.numpy().transpose(0, 3, 1, 2).flatten().tolist()


def with_jax(jax: Any) -> Result:
    on_gpu = jax.default_backend() == "gpu"
    device = jax.devices()[0]
    x, w = (jax.device_put(array, device) for array in arrays(importlib.import_module("numpy")))
    y = jax.lax.conv(x, w, (1, 1), "VALID")
    return device.device_kind if on_gpu else "", y.flatten().tolist()


def with_cupy(cupy: Any) -> Result:
    """CuPy has no cuDNN of its own. This goes through NVRTC and cuBLAS, as its other work does."""
    try:
        cupy.cuda.Device(0).use()
    except cupy.cuda.runtime.CUDARuntimeError as error:
        if error.status in (35, 100):  # no usable driver, or no device
            raise NoConvolution("") from error
        raise
    x, w = arrays(cupy)
    y = sum(
        cupy.tensordot(w[:, :, r, s], x[0, :, r : r + OUT_HEIGHT, s : s + OUT_WIDTH], 1)
        for r, s in itertools.product(range(ROWS), range(COLUMNS))
    )
    name = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    return name, cupy.asnumpy(y).flatten().tolist()


def onnx_model() -> bytes:
    """y = Conv(x, w), in Protocol Buffers. Every number and length here fits in one byte."""

    def number(field: int, value: int) -> bytes:
        return bytes([field << 3, value])

    def nested(field: int, *parts: bytes) -> bytes:
        return bytes([field << 3 | 2, len(b"".join(parts))]) + b"".join(parts)

    def tensor(field: int, name: bytes) -> bytes:
        return nested(field, nested(1, name), nested(2, nested(1, number(1, 1))))

    node = nested(1, nested(1, b"x"), nested(1, b"w"), nested(2, b"y"), nested(4, b"Conv"))
    graph = nested(7, node, nested(2, b"g"), tensor(11, b"x"), tensor(11, b"w"), tensor(12, b"y"))
    return number(1, 7) + graph + nested(8, number(2, 11))


def with_onnxruntime(ort: Any) -> Result:
    cuda = "CUDAExecutionProvider"
    providers = [cuda] if cuda in ort.get_available_providers() else []
    session = ort.InferenceSession(onnx_model(), providers=[*providers, "CPUExecutionProvider"])
    session.disable_fallback()
    x, w = arrays(importlib.import_module("numpy"))
    y = session.run(None, {"x": x, "w": w})[0]
    return cuda if cuda in session.get_providers() else "", y.flatten().tolist()


def with_ctranslate2(ctranslate2: Any) -> Result:
    raise NoConvolution("a GPU" if ctranslate2.get_cuda_device_count() else "")


FRAMEWORKS: Dict[str, Tuple[str, Callable[[Any], Result]]] = {
    "PyTorch": ("torch", with_torch),
    "TensorFlow": ("tensorflow", with_tensorflow),
    "JAX": ("jax", with_jax),
    "CuPy": ("cupy", with_cupy),
    "ONNX Runtime": ("onnxruntime", with_onnxruntime),
    "CTranslate2": ("ctranslate2", with_ctranslate2),
}


def say(word: str, text: str = "") -> None:
    sys.stderr.flush()
    os.write(1, os.fsencode("\ncudacfg {} {}\n".format(word, text.replace("\n", " "))))


def say_mapped_files() -> None:
    with open("/proc/self/maps", "rb") as maps:
        paths = {line.rstrip(b"\n").split(maxsplit=5)[-1] for line in maps if b"/lib" in line}
    for path in sorted(paths):
        say("mapped", os.fsdecode(path))


def summary(error: BaseException) -> str:
    traceback.print_exc()
    return "{}: {}".format(type(error).__name__, str(error).strip().partition("\n")[0])


def outcome(convolve: Callable[[Any], Result], module: Any) -> Tuple[str, str]:
    try:
        gpu, got = convolve(module)
    except NoConvolution as seen:
        if seen.args[0]:
            return "not-run", f"it sees {seen.args[0]}, but has no convolution to call"
        return "cpu", "it computed nothing"
    except (AttributeError, TypeError) as error:  # this release has another interface
        return "inconclusive", summary(error)
    except Exception as error:
        return "failed", summary(error)
    place = gpu or "the CPU"
    expected = wanted()
    errors = [abs(got[i] - right) for i, right in enumerate(expected[: len(got)])]
    if len(got) != len(expected) or not all(error <= TOLERANCE for error in errors):
        return "failed", f"wrong result on {place}"
    sentence = f"{place} computed it, with a largest error of {max(errors):.2g}"
    return "gpu" if gpu else "cpu", sentence


def compiled_by_torch(torch: Any) -> Tuple[str, str]:
    """torch.compile goes through Triton, its ptxas and a C compiler, as no other call does."""
    on_gpu = torch.cuda.is_available()
    if not hasattr(torch, "compile"):
        return "not-run", "this PyTorch has no torch.compile"
    if on_gpu and not importlib.util.find_spec("triton"):
        return "not-run", "torch.compile needs Triton, which is not installed"
    if on_gpu and torch.cuda.get_device_capability() < (7, 0):
        return "not-run", "torch.compile needs a GPU of sm_70 or later"
    try:
        kernel = torch.compile(lambda x: (2 * x + 1).relu())
    except RuntimeError as error:  # a Python that is too new for it
        return "not-run", summary(error)
    try:
        got = kernel(torch.tensor(X, device="cuda" if on_gpu else "cpu")).tolist()
    except Exception as error:
        return "failed", summary(error)
    if got != [max(2 * x + 1, 0) for x in X]:
        return "failed", "the kernel from torch.compile gave a wrong result"
    return "gpu", "torch.compile built a kernel, and its result is right"


def main(name: str, job: str) -> None:
    module_name, convolve = FRAMEWORKS[name]
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        say("failed", summary(error))
        return
    say("imported")
    say_mapped_files()
    if job == "compute":
        say(*outcome(convolve, module))
        say_mapped_files()
    elif job == "jit":
        say(*compiled_by_torch(module))


if __name__ == "__main__":
    main(*sys.argv[1:])
