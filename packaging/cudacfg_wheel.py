"""Pack an installed cudacfg as a wheel. Both `make wheel` and pip's build use this.

    python3 packaging/cudacfg_wheel.py ROOT PLATFORM...

ROOT holds bin/ and share/, as `make install` leaves them. The wheel goes into the working folder.
"""

from __future__ import annotations

import base64
import hashlib
import posixpath
import re
import stat
import sys
import zipfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
MANUAL = "share/doc/cudacfg"
LICENCES = "share/licenses/cudacfg"

# Code comes first, so that brackets inside it are not taken for a link.
CODE_OR_LINK = re.compile(
    r"```.*?```|`[^`]*`|!?\[(?P<text>[^][]*)\]\((?P<target>[^()\s]+)\)", re.DOTALL
)


def recipe_field(name: str) -> str:
    """The conda recipe cannot read another file, so the facts of a release stand there."""
    recipe = (SOURCE / "recipe/recipe.yaml").read_text(encoding="utf-8")
    value: str = re.findall(rf"^  {name}: (.+)$", recipe, re.MULTILINE)[0]
    return value


def release_name() -> str:
    return f"cudacfg-{recipe_field('version')}"


def link_as_text(match: re.Match[str]) -> str:
    """A relative link leads nowhere outside the repository, so say where its page is."""
    target = match["target"]
    if target is None or re.match(r"[a-z]+:", target):
        return match[0]
    page = posixpath.normpath(target.partition("#")[0])
    if page == ".":
        return match["text"]
    if page in ("README.md", "CHANGELOG.md") or page.split("/")[0] == "docs":
        return f"{match['text']} (`{MANUAL}/{page}`)"
    return f"{match['text']} (`{page}` in the source)"


def description() -> str:
    readme = (SOURCE / "README.md").read_text(encoding="utf-8")
    return (
        f"{CODE_OR_LINK.sub(link_as_text, readme)}\n"
        f"The manual is installed with the program, in `{MANUAL}` of the same environment.\n"
        "After `uv tool install`, that environment is `$(uv tool dir)/cudacfg`.\n"
    )


def metadata(licences: list[Path]) -> bytes:
    fields = [
        "Metadata-Version: 2.4",
        "Name: cudacfg",
        f"Version: {recipe_field('version')}",
        f"Summary: {recipe_field('summary')}",
        f"License-Expression: {recipe_field('license')}",
        *(f"License-File: {licence.name}" for licence in licences),
        "Classifier: Environment :: GPU :: NVIDIA CUDA",
        "Classifier: Operating System :: POSIX :: Linux",
        "Requires-Dist: uv",
        "Description-Content-Type: text/markdown",
    ]
    return "\n".join([*fields, "", description()]).encode()


def dist_info(licences: list[Path], platforms: list[str]) -> dict[str, bytes]:
    """The files of the .dist-info folder, except RECORD, by their paths in the wheel."""
    folder = f"{release_name()}.dist-info"
    header = "Wheel-Version: 1.0\nGenerator: cudacfg\nRoot-Is-Purelib: false\n"
    tags = "".join(f"Tag: py3-none-{platform}\n" for platform in platforms)
    return {
        **{f"{folder}/licenses/{licence.name}": licence.read_bytes() for licence in licences},
        f"{folder}/METADATA": metadata(licences),
        f"{folder}/WHEEL": (header + tags).encode(),
    }


def installed_files(root: Path) -> dict[str, bytes]:
    """The program and share/, by their paths in the wheel. The licences go into .dist-info."""
    folder = f"{release_name()}.data"
    files = {f"{folder}/scripts/cudacfg": (root / "bin/cudacfg").read_bytes()}
    for path in sorted((root / "share").rglob("*")):
        if path.is_file() and path.parent != root / LICENCES:
            files[f"{folder}/data/{path.relative_to(root)}"] = path.read_bytes()
    return files


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(content)}\n"


def pack(root: Path, licences: list[Path], platforms: list[str], folder: Path) -> str:
    """Write the wheel of what is installed in root into folder, and return its name."""
    files = {**installed_files(root), **dist_info(licences, platforms)}
    record = f"{release_name()}.dist-info/RECORD"
    files[record] = "".join([*map(record_line, files, files.values()), f"{record},,\n"]).encode()

    wheel = f"{release_name()}-py3-none-{'.'.join(sorted(platforms))}.whl"
    with zipfile.ZipFile(folder / wheel, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if "/scripts/" in name else 0o644)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel


if __name__ == "__main__":
    installed = Path(sys.argv[1])
    print(pack(installed, sorted((installed / LICENCES).iterdir()), sys.argv[2:], Path.cwd()))
