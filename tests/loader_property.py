"""Generate ELF graphs, run them, and require `cudacfg why` to predict what glibc mapped.

Usage: loader_property.py FIRST-SEED COUNT, in an empty folder.
"""

import json
import os
import random
import shutil
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path

NAMES = [f"libp{i}.so.1" for i in range(5)]
DIRS = ["a", "b", "c", "d", "a/sub", "e/lib/x86_64-linux-gnu", "f/x86_64", "f/haswell"]
SUBDIRS = ["glibc-hwcaps/x86-64-v2", "glibc-hwcaps/x86-64-v3", "glibc-hwcaps/x86-64-v4"]
SUBDIRS += ["glibc-hwcaps/none", "tls", "x86_64", "tls/x86_64"]
MAIN = """
#include <stdio.h>
int main(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; (c = getc(maps)) != EOF;) putchar(c);
}
"""
DT_AUXILIARY, DT_RPATH = 0x7FFFFFFD, 15
BASE = Path.cwd()


def run(*command):
    subprocess.run([str(word) for word in command], check=True, stderr=subprocess.DEVNULL)


def prepare():
    Path("main.c").write_text(MAIN)
    run("cc", "-c", "main.c")
    run("cc", "-c", "-x", "c", "/dev/null", "-o", "empty.o")
    Path("stubs").mkdir()
    for name in NAMES:
        run("ld", "-shared", "-soname", name, "empty.o", "-o", f"stubs/{name}")


def search_list(rng, top, separators=":"):
    choices = [f"{top}/{d}" for d in DIRS[:5]] * 2
    choices += ["$ORIGIN", "${ORIGIN}/../b", "$ORIGIN/sub", "$ORIGIN/../c", "$ORIGINAL", "$NONE"]
    choices += [f"{top}/e/$LIB", f"{top}/f/${{PLATFORM}}", f"{top}/link", f"{top}/gone", "", "../d"]
    entries = rng.sample(choices, rng.randint(1, 4))
    return rng.choice(separators).join(entries) or "."


def path_flags(rng, top, is_library):
    kind = rng.choice(["none", "rpath", "runpath"] + ["both"] * is_library)
    flags = []
    if kind != "none":
        tags = "--disable-new-dtags" if kind == "rpath" else "--enable-new-dtags"
        flags = [tags, "-rpath", search_list(rng, top)]
    if kind == "both":
        # ld writes only one of the two tags, so the other goes in under a third name.
        flags += ["-f", search_list(rng, top)]
    if rng.random() < 0.1 and is_library:
        flags += ["-z", "nodefaultlib"]
    return flags


def spoil(rng, path):
    data = bytearray(path.read_bytes())
    how = rng.choice(["class", "machine"] * 3 + ["dangling", "loop", "text", "short"])
    path.unlink()
    if how in ("dangling", "loop"):
        path.symlink_to("nowhere" if how == "dangling" else path.name)
        return
    if how == "class":
        data[4] = 1
    if how == "machine":
        data[18] = 183
    path.write_bytes({"text": b"INPUT(x)\n" * 20, "short": data[:40]}.get(how, data))


def add_library(rng, top, index, folder):
    path = top / folder / NAMES[index]
    if os.path.lexists(path):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    real = path
    if rng.random() < 0.15:
        real = top / rng.choice(DIRS) / f"real-{rng.getrandbits(32)}"
        path.symlink_to(real)
    needs = [BASE / "stubs" / name for name in NAMES[index + 1 :] if rng.random() < 0.35]
    flags = path_flags(rng, top, True)
    run("ld", "-shared", "-soname", NAMES[index], *flags, BASE / "empty.o", *needs, "-o", real)
    tags = (struct.pack("<Q", tag) for tag in (DT_AUXILIARY, DT_RPATH))
    real.write_bytes(real.read_bytes().replace(*tags))
    if rng.random() < 0.12:
        spoil(rng, path)


def add_program(rng, top):
    needs = [f"{BASE}/stubs/{name}" for name in rng.sample(NAMES, rng.randint(1, 3))]
    flags = ["--no-as-needed", *path_flags(rng, top, False), *needs]
    run("cc", BASE / "main.o", *(w for f in flags for w in ("-Xlinker", f)), "-o", top / "a/main")
    if rng.random() < 0.3:
        (top / "d/main").symlink_to(top / "a/main")
        return top / "d/main"
    return top / "a/main"


def add_cache(rng, top):
    (top / "conf").write_text("".join(f"{top}/{d}\n" for d in rng.sample(DIRS[:4], 3)))
    # ldconfig 2.36 aborts when it has to put CPU-specific entries into an older format.
    has_subdirs = any(top.glob("?/tls")) or any(top.glob("?/x86_64")) or any(top.glob("?/glibc*"))
    form = "new" if has_subdirs else rng.choice(["new", "compat", "old"])
    run("ldconfig", "-X", "-i", "-c", form, "-f", top / "conf", "-C", top / "cache")
    for stale in rng.sample(sorted(top.glob("?/libp*")), rng.randint(0, 1)):
        stale.unlink()
    return ["--ro-bind", top / "cache", "/etc/ld.so.cache"]


def generate(rng, top):
    for folder in DIRS:
        (top / folder).mkdir(parents=True)
    (top / "link").symlink_to("c")
    for index in range(len(NAMES)):
        for folder in rng.sample(DIRS, rng.randint(3, 6)):
            add_library(rng, top, index, folder)
        if rng.random() < 0.4:
            add_library(rng, top, index, f"{rng.choice(DIRS[:4])}/{rng.choice(SUBDIRS)}")
    program = add_program(rng, top)
    sandbox = ["bwrap", "--dev-bind", "/", "/", "--chdir", top / "b"]
    if rng.random() < 0.7:
        sandbox += add_cache(rng, top)
    variables = []
    if rng.random() < 0.6:
        variables.append("LD_LIBRARY_PATH=" + search_list(rng, top, ":;"))
    preloadable = [p for p in sorted(top.glob(f"?/{NAMES[-1]}")) if p.exists()]
    if rng.random() < 0.2 and preloadable:
        variables.append(f"LD_PRELOAD={rng.choice(preloadable)}")
    return [str(word) for word in [*sandbox, "env", *variables]], program


def check(seed):
    top = BASE / str(seed)
    prefix, program = generate(random.Random(seed), top)
    real = subprocess.run([*prefix, program], capture_output=True, text=True)
    why = subprocess.run([*prefix, "cudacfg", "why", "--json", program], capture_output=True)
    libraries = json.loads(why.stdout)["libraries"]
    predicted = {os.path.realpath(entry["path"]) for entry in libraries if entry["path"]}
    missing = [entry["name"] for entry in libraries if not entry["path"]]
    context = f"seed {seed}: {prefix}\n{real.stderr}{json.dumps(libraries, indent=1)}"

    if real.returncode == 0:
        mapped = {line[line.index("/") :] for line in real.stdout.splitlines() if "/" in line}
        mapped -= {os.path.realpath(program), "/etc/ld.so.cache"}
        assert predicted == mapped and not missing, f"{context}\nmapped: {mapped}"
    else:
        assert missing and f"{missing[0]}:" in real.stderr, context
    assert why.returncode == bool(real.returncode), context
    shutil.rmtree(top)
    return [entry["via"] for entry in libraries] if real.returncode == 0 else ["failure"]


def main():
    first, count = map(int, sys.argv[1:])
    prepare()
    seen = Counter(via for seed in range(first, first + count) for via in check(seed))
    print(dict(seen))
    for via in ("rpath", "runpath", "LD_LIBRARY_PATH", "LD_PRELOAD", "ld.so.cache", "failure"):
        assert seen[via], f"no case exercised {via}"


main()
