"""A package index on this machine, and small packages for it.

    index.py wheel DIR NAME VERSION [ITEM...]   an ITEM is a requirement, python:SPEC, or PATH=FILE
    index.py source DIR NAME VERSION MARK [REQUIREMENT...]   its build creates the file MARK
    index.py serve ROOT                         writes ROOT/port, and logs requests in ROOT/log

Each folder below ROOT is an index of the files in it.
"""

import html
import http.server
import io
import platform
import re
import sys
import tarfile
import urllib.parse
import zipfile
from pathlib import Path


def tidy(name):
    return re.sub(r"[-_.]+", "_", name).lower()


def wheel(folder, name, version, *items):
    files = dict(item.split("=", 1) for item in items if re.match(r"\w+/[\w/.-]+=", item))
    pythons = [item[len("python:") :] for item in items if item.startswith("python:")]
    needs = [item for item in items if not re.match(r"python:|\w+/", item)]
    tag = f"py3-none-manylinux2014_{platform.machine()}" if files else "py3-none-any"
    info = f"{tidy(name)}-{version}.dist-info"
    extras = set(re.findall(r'extra == "(\w+)"', " ".join(needs)))
    fields = [
        f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}",
        *(f"Requires-Python: {spec}" for spec in pythons),
        *(f"Provides-Extra: {extra}" for extra in extras),
        *(f"Requires-Dist: {need}" for need in needs),
    ]
    content = {path: Path(source).read_bytes() for path, source in files.items()}
    content[f"{info}/METADATA"] = "\n".join(fields) + "\n"
    content[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n"
    content[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*content, f"{info}/RECORD"])
    Path(folder).mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(Path(folder, f"{tidy(name)}-{version}-{tag}.whl"), "w") as archive:
        for path, data in content.items():
            archive.writestr(path, data)


def source(folder, name, version, mark, *needs):
    content = {
        "pyproject.toml": '[build-system]\nrequires=[]\nbuild-backend="b"\nbackend-path=["."]\n',
        "b.py": f"open({mark!r}, 'w').close()\n",
    }
    if needs:
        content["PKG-INFO"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        content[f"{name}.egg-info/requires.txt"] = "\n".join(needs)
    Path(folder).mkdir(parents=True, exist_ok=True)
    with tarfile.open(Path(folder, f"{tidy(name)}-{version}.tar.gz"), "w:gz") as archive:
        for path, text in content.items():
            member = tarfile.TarInfo(f"{tidy(name)}-{version}/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))


def link_to(file, files):
    """A source archive needs the same Python as the wheel beside it."""
    stem = file.name.removesuffix(".tar.gz").split("-py3")[0]
    spec = ""
    for other in files:
        if other.name.startswith(f"{stem}-py3"):
            text = zipfile.ZipFile(other).read(f"{stem}.dist-info/METADATA").decode()
            spec = "".join(re.findall(r"Requires-Python: (.*)", text))
    address = urllib.parse.quote(file.name)
    metadata = ' data-core-metadata="true"' if file.suffix == ".whl" else ""
    python = f' data-requires-python="{html.escape(spec)}"' if spec else ""
    return f'<a href="../{address}"{metadata}{python}>{file.name}</a>'


class Index(http.server.BaseHTTPRequestHandler):
    def content(self):
        path = Path(sys.argv[2], urllib.parse.unquote(self.path).strip("/"))
        if path.is_file():
            return path.read_bytes()
        if path.suffix == ".metadata":
            with zipfile.ZipFile(path.with_suffix("")) as archive:
                return archive.read(next(n for n in archive.namelist() if n.endswith("/METADATA")))
        files = sorted(path.parent.glob(f"{tidy(path.name)}-*"))
        return "\n".join(link_to(file, files) for file in files).encode()

    def do_GET(self):
        content = self.content()
        with open(Path(sys.argv[2], "log"), "a") as log:
            print(self.command, self.path, self.headers["Authorization"] or "", file=log)
        if "/private/" in self.path and not self.headers["Authorization"]:
            self.send_response(401)
        else:
            self.send_response(200 if content else 404)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def serve(root):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Index)
    Path(root, "log").touch()
    Path(root, "port").write_text(f"{server.server_port}\n")
    server.serve_forever()


{"wheel": wheel, "source": source, "serve": serve}[sys.argv[1]](*sys.argv[2:])
