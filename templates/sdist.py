"""Print, as JSON, the requirements that each source archive states. Nothing in it is run.

The arguments are addresses. An archive that cannot be read gets null.
"""

import email
import io
import json
import sys
import tarfile
import urllib.request
import zipfile
from concurrent.futures import ThreadPoolExecutor
from typing import Iterator, List, Optional, Tuple

MAX_FILE = 1 << 20
MAX_ZIP = 100 << 20


def is_metadata(name: str) -> bool:
    return (name.endswith("/PKG-INFO") and name.count("/") == 1) or (
        name.endswith(".egg-info/requires.txt") and name.count("/") <= 3
    )


def metadata_files(address: str) -> Iterator[Tuple[str, bytes]]:
    with urllib.request.urlopen(address, timeout=30) as response:
        if address.split("#")[0].endswith(".zip"):
            with zipfile.ZipFile(io.BytesIO(response.read(MAX_ZIP))) as zipped:
                for name in filter(is_metadata, zipped.namelist()):
                    yield name, zipped.open(name).read(MAX_FILE)
            return
        with tarfile.open(fileobj=response, mode="r|*") as archive:
            for member in archive:
                file = member.isfile() and is_metadata(member.name) and archive.extractfile(member)
                if file:
                    yield member.name, file.read(MAX_FILE)


def from_egg_info(text: str) -> Iterator[str]:
    """A section is called [EXTRA], [EXTRA:MARKER] or [:MARKER]."""
    conditions: List[str] = []
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("["):
            extra, _, marker = line.strip("[]").partition(":")
            conditions = [f'extra == "{extra}"'] * bool(extra) + [f"({marker})"] * bool(marker)
        else:
            yield f"{line}; {' and '.join(conditions)}" if conditions else line


def requirements(address: str) -> Optional[List[str]]:
    found: Optional[List[str]] = None
    try:
        for name, content in metadata_files(address):
            text = content.decode(errors="replace")
            if name.endswith("PKG-INFO"):
                found = email.message_from_string(text).get_all("Requires-Dist", [])
            else:
                found = list(from_egg_info(text))
            if found:
                break
    except (OSError, ValueError, EOFError, tarfile.TarError, zipfile.BadZipFile):
        return None
    return found


with ThreadPoolExecutor(8) as pool:
    json.dump(list(pool.map(requirements, sys.argv[1:])), sys.stdout)
