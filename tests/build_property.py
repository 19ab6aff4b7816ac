"""Scatter headers and libraries, and require cudacfg to predict `cc -H` and `ld --trace`.

Usage: build_property.py FIRST-SEED COUNT, in an empty folder, with an empty /usr/local to write in.
"""

import json
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

BASE = Path.cwd()
INCLUDES = ["a/include", "b/include", "c", "/usr/local/include"]
LIBS = ["a/lib", "a/lib64", "b/lib", "b/x", "b/x/x86_64-linux-gnu", "c"]
LIBS += ["/usr/local/lib", "/usr/local/lib64", "/usr/local/lib/x86_64-linux-gnu"]


def scatter(rng, top):
    for folder in INCLUDES + LIBS:
        (top / folder).mkdir(parents=True, exist_ok=True)
    for folder in rng.sample(INCLUDES, rng.randint(0, 3)):
        (top / folder / "cudnn.h").write_text(f"/* {folder} */\n")
    for folder in rng.sample(LIBS, rng.randint(0, 4)):
        source = rng.choice(["good.so", "good.so", "foreign.so", "good.a"])
        shutil.copy(BASE / source, top / folder / f"libcudnn{Path(source).suffix}")


def variables(rng, top):
    chosen = {}
    for name, folders in (
        ("CPATH", INCLUDES),
        ("C_INCLUDE_PATH", INCLUDES),
        ("LIBRARY_PATH", LIBS),
    ):
        entries = [str(top / folder) for folder in folders] + ["", "../a/lib", str(top / "gone")]
        if rng.random() < 0.8:
            chosen[name] = ":".join(rng.sample(entries, rng.randint(2, 4)))
    # This one must play no part.
    chosen["LD_LIBRARY_PATH"] = str(top / rng.choice(LIBS))
    return chosen


def check(seed):
    rng, top = random.Random(seed), BASE / str(seed)
    scatter(rng, top)
    environment = {**os.environ, **variables(rng, top)}

    def output_of(*command, text=""):
        return subprocess.run(
            command, input=text, env=environment, cwd=top / "c", capture_output=True, text=True
        )

    headers = output_of("cc", "-H", "-E", "-x", "c", "-", text="#include <cudnn.h>\n").stderr
    header = next((line[2:] for line in headers.splitlines() if line.startswith(". ")), None)
    trace = output_of("cc", "-shared", BASE / "empty.o", "-Wl,--trace", "-lcudnn").stdout
    opened = [top / "c" / line for line in trace.splitlines() if "libcudnn" in line]
    library = next(
        (p for p in opened if p.read_bytes() != (BASE / "foreign.so").read_bytes()), None
    )
    searches = json.loads(output_of("cudacfg", "detect", "--json").stdout)["searches"]

    for real, lookup in ((header, searches["cudnn_header"]), (library, searches["cudnn_link"])):
        wanted = real and os.path.realpath(top / "c" / real)
        got = lookup["path"] and os.path.realpath(lookup["path"])
        assert got == wanted, f"seed {seed}: {wanted} was taken, but {lookup}"
        yield f"{lookup['name']} {lookup['via']}"
    for folder in (top, *Path("/usr/local").iterdir()):
        shutil.rmtree(folder)


def main():
    first, count = map(int, sys.argv[1:])
    assert not list(Path("/usr/local").iterdir()), "/usr/local must be an empty scratch folder"
    subprocess.run(["cc", "-c", "-x", "c", "/dev/null", "-o", "empty.o"], check=True)
    subprocess.run(["cc", "-shared", "empty.o", "-o", "good.so"], check=True)
    subprocess.run(["ar", "cr", "good.a", "empty.o"], check=True)
    foreign = bytearray(Path("good.so").read_bytes())
    foreign[18] = 183
    Path("foreign.so").write_bytes(foreign)
    seen = Counter(rule for seed in range(first, first + count) for rule in check(seed))
    print(dict(seen))
    assert len(seen) == 7, "some rule was never exercised"


main()
