"""Check that random stacks of layers give the files that umoci unpacks.

Usage: image_property.py SEED CASES LISTER
"""

import io
import os
import random
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

NAMES = ["a", "b", "c", "é" * 60]


def some_path(rng):
    return "/".join(rng.choices(NAMES, [4, 4, 4, 1], k=rng.randint(1, 3)))


def add(tar, name, kind=tarfile.REGTYPE, target="", content=b""):
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname, entry.size, entry.mode = kind, target, len(content), 0o755
    tar.addfile(entry, io.BytesIO(content))


def add_folder(rng, tar, folder, files, depth):
    """As an engine does, this lists a folder before its entries, and no name twice."""
    names = rng.sample([*NAMES, ".wh..wh..opq"], rng.randint(1, 4))
    for name in names:
        path = folder + name
        kind = rng.choices(["folder", "file", "link", "hard", "whiteout"], [6, 3, 2, 1, 2])[0]
        if name.startswith(".wh."):
            if depth and rng.random() < 0.4:
                add(tar, path)
        elif kind == "whiteout":
            add(tar, f"{folder}.wh.{name}")
        elif kind == "folder":
            add(tar, path, tarfile.DIRTYPE)
            if depth < 2:
                add_folder(rng, tar, f"{path}/", files, depth + 1)
        elif kind == "link":
            add(
                tar,
                path,
                tarfile.SYMTYPE,
                rng.choice(["", "/", "../", "../../../"]) + some_path(rng),
            )
        elif kind == "hard" and files:
            add(tar, path, tarfile.LNKTYPE, rng.choice(files))
        else:
            add(tar, path, content=str(rng.random()).encode())
            files.append(path)


def make_image(rng):
    subprocess.run(["umoci", "init", "--layout", "image"], check=True)
    subprocess.run(["umoci", "new", "--image", "image:x"], check=True)
    for _ in range(rng.randint(2, 5)):
        style = rng.choice([tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
        with tarfile.open("layer.tar", "w", format=style) as tar:
            add_folder(rng, tar, rng.choice(["", "./"]), [], 0)
        # A layer that was written by hand may name a file alone, and so go through a link.
        if rng.random() < 0.2:
            with tarfile.open("layer.tar", "w", format=style) as tar:
                add(tar, some_path(rng), content=b"alone")
        subprocess.run(["umoci", "raw", "add-layer", "--image", "image:x", "layer.tar"], check=True)


def describe(path):
    if path.is_symlink():
        return f"link {os.readlink(path)}"
    return "folder " if path.is_dir() else f"file {path.read_text()}"


def unpacked():
    """None if umoci refuses the image."""
    command = ["umoci", "raw", "unpack", "--rootless", "--image", "image:x", "root"]
    if subprocess.run(command, capture_output=True).returncode:
        return None
    paths = [Path(top, name) for top, dirs, files in os.walk("root") for name in dirs + files]
    return {f"/{path.relative_to('root')} {describe(path)}" for path in paths}


def main():
    seed, cases, lister = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
    compared = 0
    for case in range(cases):
        make_image(random.Random(f"{seed} {case}"))
        wanted = unpacked()
        result = subprocess.run([lister, "image"], capture_output=True, text=True)
        if wanted is not None:
            found = set(result.stdout.splitlines())
            assert found == wanted, f"case {case}: {result.stderr} {sorted(found ^ wanted)}"
            compared += 1
        assert result.returncode in (0, 1), f"case {case}: {result.stderr}"
        shutil.rmtree("image")
        shutil.rmtree("root", ignore_errors=True)
    assert compared > cases * 0.7, f"umoci unpacked only {compared}"


main()
