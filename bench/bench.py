"""Measure cudacfg beside its peers, on the real installs, and print Markdown tables.

Usage: bench.py CUDACFG [SECTION...]

Commands that are compared run in turn, so that a busy moment slows them alike. Each figure is the
median wall time of a whole process, with the file system's cache warm.
"""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cudacfg-tests"
INSTALLS = Path(os.environ.get("CUDACFG_TEST_INSTALLS", CACHE))
STACKS = ["more/cu92-dnn7", "cu102-dnn7", "more/cu118-dnn8", "cu120-dnn8", "cu129-dnn9"]
TORCHES = ["torch216-ext", "torch241-ext"]
PATHFINDER = """
from cuda.pathfinder import find_nvidia_header_directory, load_nvidia_dynamic_lib
find_nvidia_header_directory("cudart")
load_nvidia_dynamic_lib("cudart")
load_nvidia_dynamic_lib("cudnn")
"""

Word = str | Path


@dataclass
class Bench:
    cudacfg: Path
    work: Path
    environment: dict[str, str] = field(default_factory=dict)

    def output(self, *command: Word) -> str:
        return subprocess.run(
            command, env=self.environment, cwd=self.work, capture_output=True, text=True
        ).stdout

    def once(self, command: Sequence[Word]) -> float:
        words = [str(word) for word in command]
        quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
        start = time.perf_counter()
        process = os.posix_spawnp(words[0], words, self.environment, file_actions=quiet)
        status = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
        elapsed = time.perf_counter() - start
        if status not in (0, 1, 77):
            sys.exit(f"bench: status {status} from {shlex.join(words)}")
        return elapsed * 1000

    def times(self, rounds: int, *commands: Sequence[Word]) -> list[float]:
        """The median milliseconds of each command, after one round to warm the cache."""
        samples = [[self.once(command) for command in commands] for _ in range(rounds + 1)]
        return [statistics.median(column) for column in zip(*samples[1:], strict=True)]

    def file_calls(self, *command: Word) -> int:
        log = self.work / "calls"
        self.output("strace", "-fqq", "-e", "trace=%file,%desc", "-o", log, *command)
        return sum("resumed" not in line for line in log.read_text().splitlines())

    def resident_mb(self, *command: Word) -> float:
        log = self.work / "resident"
        self.output("/usr/bin/time", "-q", "-f", "%M", "-o", log, *command)
        return int(log.read_text()) / 1024

    def make_home(self, name: str, prefixes: Sequence[Path]) -> str:
        listing = self.work / name / ".conda/environments.txt"
        listing.parent.mkdir(parents=True)
        listing.write_text("".join(f"{prefix}\n" for prefix in prefixes))
        return str(self.work / name)


def table(*rows: Sequence[str]) -> None:
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def peers(bench: Bench) -> None:
    project = bench.work / "cmake"
    project.mkdir()
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.24)\nproject(p C)\nfind_package(CUDAToolkit REQUIRED)\n"
    )
    offline: list[Word] = ["unshare", "--map-root-user", "--net"]
    commands: dict[str, Sequence[Word]] = {
        "`cudacfg detect`": [bench.cudacfg, "detect"],
        "`cudacfg detect --verbose`": [bench.cudacfg, "detect", "--verbose"],
        "`cudacfg flags`": [bench.cudacfg, "flags"],
        "`cudacfg check`": [bench.cudacfg, "check"],
        "cuda-pathfinder": [INSTALLS / "peers/bin/python", "-c", PATHFINDER],
        "`env-doctor cuda-info`": [*offline, INSTALLS / "peers/bin/env-doctor", "cuda-info"],
        "`cudnn.collect_env`": [INSTALLS / "cudnn-frontend/bin/python", "-m", "cudnn.collect_env"],
        "CMake's FindCUDAToolkit": ["cmake", "--fresh", "-S", project, "-B", project / "build"],
    }
    report = json.loads(bench.output(bench.cudacfg, "detect", "--json"))
    print(f"{len(report['toolkits'])} toolkits and {len(report['cudnns'])} cuDNNs:\n")
    times = bench.times(61, *commands.values())
    table(
        ["Command", "ms", "Times `detect`", "Resident MB", "File-system calls"],
        *(
            [
                name,
                f"{ms:.1f}",
                f"{ms / times[0]:.2f}",
                f"{bench.resident_mb(*command):.1f}",
                str(bench.file_calls(*command)),
            ]
            for (name, command), ms in zip(commands.items(), times, strict=True)
        ),
    )


def flags(bench: Bench) -> None:
    """With CUDA_HOME, `flags` need not look at the other stacks."""
    bench.output(bench.cudacfg, "write", "cudnn-env.pc")
    named = bench.environment | {"PKG_CONFIG_PATH": str(bench.work)}
    unnamed = {name: text for name, text in named.items() if name != "CUDA_HOME"}
    machines = {
        "six stacks, one in `CUDA_HOME`": named,
        "one stack, no `CUDA_HOME`": unnamed | {"HOME": bench.make_home("bare", [])},
        "six stacks, no `CUDA_HOME`": unnamed,
    }
    peer = ["pkg-config", "--cflags", "--libs", "cudnn-env"]
    rows = []
    for name, environment in machines.items():
        machine = Bench(bench.cudacfg, bench.work, environment)
        assert "-lcudnn" in machine.output(*peer)
        times = machine.times(501, [bench.cudacfg, "flags"], peer)
        rows.append(compared(name, "`pkg-config`", times))
    table(["`flags` with", "ms", "Compared with", "ms", "Ratio"], *rows)


def planner(bench: Bench) -> None:
    target = ["--gpu", "V100", "--driver", "535"]
    everything = ["torch", "torchvision", "tensorflow", "jax", "onnxruntime", "cupy", "ctranslate2"]
    commands: dict[str, Sequence[Word]] = {
        "`detect`": [bench.cudacfg, "detect"],
        "`advise torch torchvision jax`": [bench.cudacfg, "advise", "torch", "torchvision", "jax"],
        "the same for a V100": [bench.cudacfg, "advise", "torch", "torchvision", "jax", *target],
        "`advise` on seven packages, for a V100": [bench.cudacfg, "advise", *everything, *target],
    }
    times = bench.times(61, *commands.values())
    table(
        ["Command", "ms", "Times `detect`"],
        *(
            [name, f"{ms:.1f}", f"{ms / times[0]:.2f}"]
            for name, ms in zip(commands, times, strict=True)
        ),
    )


def watching(bench: Bench) -> None:
    """The plain commands get the environment of `run`, so that they do the same work."""
    run: list[Word] = [bench.cudacfg, "run", "--cuda", "12.9", "--arch", "sm_80", "--"]
    settings = bench.output(*run, "env", "-0").strip("\0").split("\0")
    trace: list[Word] = ["strace", "-fqq", "--seccomp-bpf", "-e", "openat,execve", "-o", "calls"]
    shutil.copytree(SOURCE / "tests/projects", "project")
    sources = sorted((SOURCE / "src/base").glob("*.c"))
    work: dict[str, list[Word]] = {
        "nvcc on one small kernel": ["nvcc", "-arch=sm_80", "-c", "project/kernel.cu"],
        f"gcc on {len(sources)} small C files": [
            *["gcc", "-O2", "-D_GNU_SOURCE", f"-I{SOURCE}/src", "-c"],
            *sources,
        ],
        "CMake, to configure CUDA": [
            *["cmake", "--fresh", "-S", "project", "-B", "project/build"],
        ],
    }
    rows = []
    for name, command in work.items():
        plain: list[Word] = ["env", *settings, *command]
        alone, watched, traced = bench.times(21, plain, [*run, *command], [*trace, *plain])
        costs = [f"{100 * (ms / alone - 1):.1f}%" for ms in (watched, traced)]
        rows.append([name, f"{alone:,.0f}", *costs])
    table(["Work", "ms", "More under `run`", "More under `strace --seccomp-bpf`"], *rows)


def projects(bench: Bench) -> None:
    """This needs PyPI. The resolver's cache is warm, and nothing has to be downloaded."""
    tool = INSTALLS / "uv/bin/uv"
    variables = {name: text for name, text in os.environ.items() if name.startswith("SSL_")}
    variables["PATH"] = f"{tool.parent}:/usr/bin:/bin"
    bench = Bench(bench.cudacfg, bench.work, bench.environment | variables)
    check: list[Word] = [bench.cudacfg, "check", "--gpu", "H100", "--driver", "580"]
    locked = bench.work / "locked"
    locked.mkdir()
    names = "torch transformers datasets gradio jupyter librosa lightning matplotlib scikit-image"
    (locked / "pyproject.toml").write_text(
        f'[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.10"\n'
        f"dependencies = {names.split()}\n"
    )
    bench.output(tool, "lock", "--project", locked)
    size = (locked / "uv.lock").stat().st_size / 1e6
    times = bench.times(21, [*check, locked], [tool, "export", "--frozen", "--project", locked])
    rows = [compared(f"a `uv.lock` of {size:.1f} MB", "`uv export --frozen`", times)]
    for text in ("sentence-transformers", "lightning hydra-core"):
        wanted = bench.work / "wanted.txt"
        wanted.write_text(text.replace(" ", "\n"))
        times = bench.times(11, [*check, wanted], [tool, "pip", "compile", wanted])
        rows.append(compared(f"`{text}`, not locked", "`uv pip compile`", times))
    table(["`check` on", "ms", "Compared with", "ms", "Ratio"], *rows)


def compared(work: str, other: str, times: Sequence[float]) -> list[str]:
    return [work, f"{times[0]:.1f}", other, f"{times[1]:.1f}", f"{times[0] / times[1]:.2f}"]


def why_beside_ldd(bench: Bench) -> list[str]:
    words = shlex.split(bench.output(bench.cudacfg, "flags", "--cuda", "12.9"))
    program = bench.work / "conv"
    subprocess.run(["cc", SOURCE / "examples/conv.c", "-o", program, *words], check=True)
    times = bench.times(101, [bench.cudacfg, "why", program], ["ldd", program])
    return compared("`why` on a cuDNN program", "`ldd`", times)


def search_beside_find(bench: Bench) -> list[str]:
    find = ["find", "/usr", "-name", "libcud*", "-o", "-name", "nvcc"]
    files = bench.output("find", "/usr").count("\n")
    times = bench.times(9, [bench.cudacfg, "detect", "--search", "/usr"], find)
    return compared(f"`detect --search /usr` ({files:,} entries)", "`find`", times)


def tools(bench: Bench) -> None:
    rows = [row(bench) for row in (why_beside_ldd, search_beside_find)]
    table(["Work", "ms", "Beside", "ms", "Ratio"], *rows)


def verify(bench: Bench) -> None:
    """nvcc's one command cannot be shared among cores, so it is the least that `verify` takes."""
    kept = bench.work / "kept"
    bench.output(bench.cudacfg, "verify", "--keep", kept)
    script = kept / "build.sh"
    script.write_text(script.read_text().replace('./probe "$@"\n', ""))
    nvcc = next(line for line in script.read_text().splitlines() if "kernel.cu" in line)
    alone = shlex.split(nvcc.replace(" ./", f" {kept}/"))
    ours, compilers, least = bench.times(11, [bench.cudacfg, "verify"], [script], alone)
    table(
        ["Work", "ms", "Beside", "ms", "Ratio"],
        compared("`verify`, up to the GPU", "its compiler commands", [ours, compilers]),
        compared("its nvcc command alone", "its compiler commands", [least, compilers]),
    )


def measured(bench: Bench, name: str, command: Sequence[Word], ms: float, ratio: str) -> list[str]:
    resident, calls = bench.resident_mb(*command), bench.file_calls(*command)
    return [name, f"{ms:,.1f}", ratio, f"{resident:,.1f}", f"{calls:,}"]


def gpu_code(bench: Bench) -> None:
    environment = INSTALLS / "torch216"
    site = next(environment.glob("lib/python3*/site-packages"))
    library = site / "torch/lib/libtorch_cuda.so"
    cuobjdump = site / "triton/backends/nvidia/bin/cuobjdump"
    commands: dict[str, Sequence[Word]] = {
        "`why --no-deps`: the file's own code": [bench.cudacfg, "why", "--no-deps", library],
        "`why`: and that of all that it loads": [bench.cudacfg, "why", library],
    }
    peer: list[Word] = [cuobjdump, "--list-elf", "--list-ptx", library]
    times = [*bench.times(61, *commands.values()), *bench.times(3, peer)]
    commands["`cuobjdump --list-elf --list-ptx`"] = peer
    table(
        ["Command", "ms", "cuobjdump takes", "Resident MB", "File-system calls"],
        *(
            measured(bench, name, command, ms, f"{times[-1] / ms:,.0f}x")
            for (name, command), ms in zip(commands.items(), times, strict=True)
        ),
    )


def verdict_beside_import(bench: Bench, name: str) -> list[list[str]]:
    environment = INSTALLS / "more" / name
    check: list[Word] = [bench.cudacfg, "check", "--python", environment, "--gpu", "H100"]
    real: list[Word] = [environment / "bin/python", "-c", "import torch"]
    ours, theirs = bench.times(21, check, real)
    return [
        measured(bench, f"`check --gpu H100` on {name}", check, ours, f"{theirs / ours:.0f}x"),
        measured(bench, "its `import torch`", real, theirs, "1x"),
    ]


def make_packages(prefix: Path, count: int) -> None:
    """Each lists 200 files, and one in five has a compiled module."""
    site = prefix / "lib/python3.11/site-packages"
    module = next((INSTALLS / "torch216").glob("lib/python3*/site-packages/markupsafe/*.so"))
    for index in range(count):
        name = f"package{index}"
        files = [f"{name}/module{number}.py" for number in range(200)]
        (site / f"{name}-1.0.dist-info").mkdir(parents=True)
        (site / name).mkdir()
        if index % 5 == 0:
            files.append(f"{name}/{module.name}")
            shutil.copy(module, site / files[-1])
        record = "".join(f"{file},sha256={'0' * 43},1000\n" for file in files)
        (site / f"{name}-1.0.dist-info/RECORD").write_text(record)


def python(bench: Bench) -> None:
    heading = ["Command", "ms", "The import takes", "Resident MB", "File-system calls"]
    table(heading, *(row for name in TORCHES for row in verdict_beside_import(bench, name)))
    rows = []
    for count in (300, 1000, 3000):
        prefix = bench.work / f"packages{count}"
        make_packages(prefix, count)
        check: list[Word] = [bench.cudacfg, "check", "--python", prefix]
        (ms,) = bench.times(15, check)
        rows.append(measured(bench, f"{count:,}", check, ms, f"{ms * 1000 / count:.0f}"))
    table(["Packages", "ms", "µs for each", *heading[3:]], *rows)


def make_environment(prefix: Path, with_cuda: bool) -> None:
    """Like conda, this links files from one place. Its lib folder has an ordinary size."""
    model = INSTALLS / "more/cu118-dnn8"
    for folder in ("bin", "conda-meta", "include", "lib/python3.12/site-packages"):
        (prefix / folder).mkdir(parents=True)
    for index in range(150):
        (prefix / f"lib/libother{index}.so").touch()
    for pattern in ("lib/libcud[an]*", "lib/libcublas*", "include/cudnn*") if with_cuda else ():
        for path in model.glob(pattern):
            os.link(path, prefix / path.relative_to(model), follow_symlinks=False)


def environments(bench: Bench) -> None:
    rows = []
    for every in (10, 1):
        prefixes = [bench.work / f"envs{every}/env{index}" for index in range(1000)]
        for index, prefix in enumerate(prefixes):
            make_environment(prefix, index % every == 0)
        commands: list[list[Word]] = [
            [
                "env",
                f"HOME={bench.make_home(f'{every}-{n}', prefixes[:n])}",
                bench.cudacfg,
                "detect",
            ]
            for n in (100, 1000)
        ]
        few, many = bench.times(9, *commands)
        calls = bench.file_calls(*commands[1])
        rows.append([f"1 in {every}", f"{few:.0f}", f"{many:.0f}", f"{many / few:.1f}", str(calls)])
    table(["With CUDA and cuDNN", "100: ms", "1,000: ms", "Ratio", "1,000: calls"], *rows)


LOGS = {
    "a build log": (
        "[{0}/900000] /usr/local/cuda/bin/nvcc -O3 -I/usr/local/cuda/include -I/src/include "
        "-gencode arch=compute_90,code=sm_90 -c /src/ops/kernel_{0}.cu -o kernel_{0}.o\n"
        "/src/ops/kernel_{0}.cu({0}): \x1b[35mwarning\x1b[0m #177-D: variable \u2018n\u2019 was "
        "declared but never referenced\n  {0} |   int n = cudaGetLastError();\n"
    ),
    "different errors": "ImportError: /x/a{0}.so: undefined symbol: _ZN3c105Err{0}\n",
    "words that signatures look for": "capability {0} GPU arch Ampere unsupported requires CUDA\n",
}


def explain_a_log(bench: Bench, kind: str) -> list[str]:
    log = bench.work / "build.log"
    with log.open("w") as stream:
        stream.writelines(LOGS[kind].format(index) for index in range(900_000))
        stream.write("/usr/bin/ld: cannot find -lcudnn\n")
    command: list[Word] = [bench.cudacfg, "explain", "--no-scan", log]
    assert "-lcudnn" in bench.output(*command)
    megabytes, (ms,) = log.stat().st_size / 1e6, bench.times(3, command)
    return [
        f"`explain` on {megabytes:.0f} MB of {kind}",
        f"{ms:.0f}",
        f"{megabytes / ms * 1000:.0f} MB/s, {bench.resident_mb(*command):.1f} MB resident",
    ]


def diff_a_cluster(bench: Bench) -> list[str]:
    report = bench.output(bench.cudacfg, "detect", "--json")
    stream = bench.work / "cluster"
    with stream.open("w") as labelled:
        for node in range(2000):
            text = report if node % 100 else report.replace('"12.9"', '"12.8"')
            labelled.writelines(f"node{node:04}: {line}\n" for line in text.splitlines())
    assert "(1980 reports)" in bench.output(bench.cudacfg, "diff", stream)
    (ms,) = bench.times(3, [bench.cudacfg, "diff", stream])
    return [
        "`diff` on 2,000 labelled reports",
        f"{ms:.0f}",
        f"{stream.stat().st_size / 1e6:.0f} MB",
    ]


def make_image(bench: Bench) -> Path:
    """Debian's Python in ./image, and PyTorch in a second layer. Returns that layer's blob."""
    rename = "flags=rh;s,^torch241,opt/venv,"
    bench.output("umoci", "init", "--layout", "image")
    bench.output("umoci", "new", "--image", "image:x")
    contents: list[list[Word]] = [
        ["-C", INSTALLS / "image-parts/root", "."],
        ["-C", INSTALLS, "--transform", rename, "torch241"],
    ]
    for words in contents:
        bench.output("tar", "-cf", "layer.tar", *words)
        bench.output("umoci", "raw", "add-layer", "--image", "image:x", "layer.tar")
    os.remove("layer.tar")
    bench.output("umoci", "config", "--image", "image:x", "--config.env", "PATH=/opt/venv/bin")
    return max(Path("image/blobs/sha256").iterdir(), key=lambda path: path.stat().st_size)


def images(bench: Bench) -> None:
    layer = make_image(bench)
    bench.output("skopeo", "copy", "oci:image:x", "docker-archive:plain.tar")
    check: list[Word] = [bench.cudacfg, "check", "--gpu", "A100", "--driver", "535"]
    work: dict[str, list[Word]] = {
        f"`tar tzf` on the layer of {layer.stat().st_size / 1e9:.1f} GB": ["tar", "tzf", layer],
        "`check` on the gzip layers": [*check, "image"],
        "`check` on the uncompressed archive": [*check, "plain.tar"],
        "the same with no target": [bench.cudacfg, "check", "plain.tar"],
        "the same with `--strict`": [*check, "--strict", "plain.tar"],
    }
    times = bench.times(3, *work.values())
    rows = [
        [name, f"{ms / 1000:.2f}", f"{ms / times[0]:.3f}", f"{bench.resident_mb(*command):.0f}"]
        for (name, command), ms in zip(work.items(), times, strict=True)
    ]
    table(["Work", "Seconds", "Times `tar tzf`", "Resident MB"], *rows)
    os.remove("plain.tar")
    shutil.rmtree("image")


def streams(bench: Bench) -> None:
    logs = [explain_a_log(bench, kind) for kind in LOGS]
    table(["Work", "ms", "Note"], *logs, diff_a_cluster(bench))


# Each with the installs that it needs besides STACKS.
SECTIONS: dict[Callable[[Bench], None], list[str]] = {
    peers: ["peers", "cudnn-frontend"],
    flags: [],
    planner: [],
    projects: ["uv"],
    tools: [],
    verify: [],
    watching: [],
    gpu_code: ["torch216"],
    python: ["torch216", *(f"more/{name}" for name in TORCHES)],
    environments: [],
    images: ["torch241", "image-parts"],
    streams: [],
}


def main() -> None:
    for program in (
        "cmake",
        "pkg-config",
        "skopeo",
        "strace",
        "umoci",
        "/usr/bin/time",
        "/usr/local/cuda/bin/nvcc",
    ):
        if not shutil.which(program):
            sys.exit(f"bench: needs {program}")
    chosen = [each for each in SECTIONS if each.__name__ in sys.argv[2:] or not sys.argv[2:]]
    installs = [name for section in chosen for name in SECTIONS[section]]
    subprocess.run([SOURCE / "tests/make-installs", *STACKS, *installs], check=True)
    cudacfg = Path(sys.argv[1]).resolve()
    # Beside the installs, because hard links cannot leave their file system.
    with tempfile.TemporaryDirectory(dir=INSTALLS) as work:
        os.chdir(work)
        bench = Bench(cudacfg, Path(work))
        bench.environment = {
            "HOME": bench.make_home("home", [(INSTALLS / name).resolve() for name in STACKS]),
            "PATH": "/usr/local/cuda/bin:/usr/bin:/bin",
            "CUDA_HOME": "/usr/local/cuda",
            "LANG": "C.UTF-8",
        }
        for section in chosen:
            section(bench)


if __name__ == "__main__":
    main()
