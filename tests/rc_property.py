"""Generate .theanorc files, merge into them, and let Python's configparser judge the result.

Usage: rc_property.py FIRST-SEED COUNT IMAGE, in an empty folder. IMAGE has a stack for Theano 1.0.
"""

import configparser
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

SECTIONS = ["global", "cuda", "dnn", "gcc", "blas", "dnn.conv", "DEFAULT", "Cuda", " dnn "]
KEYS = ["root", "ROOT", "include_path", "library_path", "cxxflags", "ldflags", "mode", "x y"]
VALUES = ["", "1", "/old/path", "-O3 -g", "a=b", "a:b", "v ; c", "v # c", "100%", "%(USER)s", "é"]
VALUES += ["[dnn]", "x" * 300]
OWNED = {("global", "device"), ("cuda", "root"), ("cuda", "include_path"), ("gcc", "cxxflags")}
OWNED |= {("dnn", name) for name in ("include_path", "library_path", "bin_path")}


def random_line(rng, indent):
    kind = rng.choices(["key", "comment", "blank", "more", "junk"], [24, 8, 6, 4, 0.3])[0]
    if kind == "key":
        separator = rng.choice([" = ", "=", ": ", "\t=\t", " =\u00a0"])
        return indent + rng.choice(KEYS) + separator + rng.choice(VALUES) + rng.choice(["", " "])
    if kind == "comment":
        return rng.choice(["", "  "]) + rng.choice("#;") + " " + rng.choice(["[dnn]", "root = no"])
    return {"blank": rng.choice(["", " "]), "more": indent + "   more", "junk": "junk"}[kind]


def random_file(rng):
    lines = ["# mine"]
    for _ in range(rng.randint(0, 5)):
        indent = rng.choice(["", "", "", "  ", "\t"])
        lines.append(
            rng.choice(["", "", indent]) + f"[{rng.choice(SECTIONS)}]" + rng.choice(["", " ; c"])
        )
        lines += [random_line(rng, indent) for _ in range(rng.randint(0, 4))]
    ending = rng.choice(["\n", "\n", "\r\n", "\r"])
    return rng.choice([""] * 9 + ["\ufeff"]) + ending.join(lines) + rng.choice([ending, ""])


def parse(path, strict=True, encoding="utf-8"):
    """Each section's own keys; None if Python refuses the file."""
    parser = configparser.RawConfigParser(strict=strict)
    try:
        parser.read(path, encoding=encoding)
    except configparser.Error:
        return None
    sections = {**parser._sections, "DEFAULT": parser.defaults()}
    return {(name, key): value for name, keys in sections.items() for key, value in keys.items()}


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(line in rest for line in part)


def check(seed, image):
    path = Path(f"{seed}.theanorc")
    original = random_file(random.Random(seed)).encode()
    path.write_bytes(original)
    valid, lenient = parse(path), parse(path, strict=False, encoding="utf-8-sig")

    def write():
        return subprocess.run(["cudacfg", "write", "--root", image, path], capture_output=True)

    result = write()
    merged = path.read_bytes()
    context = f"seed {seed}: {original!r}\n{merged!r}\n{result.stderr.decode()}"
    if result.returncode:
        assert valid is None and result.returncode == 2 and merged == original, context
        assert f"{path}:".encode() in result.stderr, context
        return "refused"

    after = parse(path)
    assert after is not None and lenient is not None, context
    assert after["dnn", "library_path"] == "/usr/local/cuda/lib64", context
    assert after["cuda", "root"] == "/usr/local/cuda", context
    assert {k: v for k, v in after.items() if k not in OWNED} == {
        k: v for k, v in lenient.items() if k not in OWNED
    }, context
    for flag in {"-O3", "-g"} & set(lenient.get(("gcc", "cxxflags"), "").split()):
        assert flag in after["gcc", "cxxflags"].split(), context
    if valid is not None and not OWNED & set(valid):
        assert is_subsequence(original.splitlines(), merged.splitlines()), context
        assert b"\r" not in original or merged.count(b"\n") == merged.count(b"\r\n"), context
    if valid is not None:
        comments = [line for line in original.splitlines() if line.strip()[:1] in (b"#", b";")]
        assert is_subsequence(comments, merged.splitlines()), context
    assert write().returncode == 0 and path.read_bytes() == merged, context
    return "merged" if valid is not None else "repaired"


def main():
    first, count = map(int, sys.argv[1:3])
    seen = Counter(check(seed, sys.argv[3]) for seed in range(first, first + count))
    print(dict(seen))
    assert len(seen) == 3, "some outcome never occurred"


main()
