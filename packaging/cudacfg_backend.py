"""The build backend (PEP 517) through which pip and uv compile cudacfg.

It runs the usual autotools build on a copy of the source, so that the checkout stays as it is.
It needs only Python 3.8 and its standard library.
"""

from __future__ import annotations

import os
import platform
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import textwrap
from pathlib import Path

from cudacfg_wheel import SOURCE, dist_info, metadata, pack, release_name

LICENCES = [SOURCE / "LICENSE"]
PLATFORMS = [f"linux_{platform.machine()}"]

# What `make install` needs. The checkout may also hold large builds and environments.
SOURCE_FILES = (
    "CHANGELOG.md LICENSE Makefile.am README.md build-aux/embed configure.ac pyproject.toml"
)
SOURCE_FOLDERS = "completions data docs m4 man packaging recipe src templates"
BUILD_PRODUCTS = shutil.ignore_patterns("*.o", ".deps", ".dirstamp", "__pycache__")

# For each program that configure looks for: the variable that overrides it, and its usual names.
PROGRAMS = {
    "cc": ("CC", ["gcc", "cc", "clang"]),
    "c++": ("CXX", ["g++", "c++", "clang++"]),
    "pkg-config": ("PKG_CONFIG", ["pkg-config"]),
}


def find_program(name: str) -> list[str]:
    """The command for a program, or an empty list if it is missing."""
    variable, names = PROGRAMS.get(name, ("", [name]))
    chosen = shlex.split(os.environ.get(variable, ""))
    commands = [chosen] if chosen else [[usual] for usual in names]
    return next((command for command in commands if shutil.which(command[0])), [])


def succeeds(program: str, arguments: list[str], text: str = "") -> bool:
    command = find_program(program)
    if not command:
        return False
    done = subprocess.run(command + arguments, input=text.encode(), capture_output=True)
    return done.returncode == 0


def has_header(compiler: str, language: str, header: str) -> bool:
    # configure also looks for toml++ in the include folders of the other libraries.
    flags = shlex.split(os.environ.get("CPPFLAGS", "")) + library_include_flags()
    test = f"#if !__has_include(<{header}>)\n#error missing\n#endif\n"
    return succeeds(compiler, [*flags, "-E", "-x", language, "-"], test)


def library_include_flags() -> list[str]:
    pkg_config = find_program("pkg-config")
    if not pkg_config:
        return []
    modules = [name for _, kind, name in needs() if kind == "module"]
    done = subprocess.run([*pkg_config, "--cflags", *modules], capture_output=True, text=True)
    return shlex.split(done.stdout)


def needs() -> list[list[str]]:
    lines = (SOURCE / "packaging/build-packages.txt").read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if not line.startswith("#")]


def is_present(kind: str, name: str) -> bool:
    """Without its compiler or pkg-config a library counts as missing, so one install is enough."""
    if kind == "program":
        return bool(find_program(name))
    if kind == "module":
        return succeeds("pkg-config", ["--exists", name])
    return has_header("cc", "c", name) if kind == "c-header" else has_header("c++", "c++", name)


def require_build_packages() -> None:
    if sys.platform != "linux":
        sys.exit("error: cudacfg runs only on Linux")
    missing = {package: name for package, kind, name in needs() if not is_present(kind, name)}
    if not missing:
        return
    problem = f"error: cannot compile cudacfg; not found: {', '.join(missing.values())}"
    sys.exit(
        f"{textwrap.fill(problem, 90, subsequent_indent='  ', break_on_hyphens=False)}\n"
        "help: on Debian or Ubuntu, run this and try again:\n"
        f"  sudo apt-get update && sudo apt-get install {' '.join(missing)}\n"
        "help: on another distribution, install its development packages of the same software"
    )


def copy_source(copy: Path) -> None:
    for name in SOURCE_FOLDERS.split():
        shutil.copytree(SOURCE / name, copy / name, ignore=BUILD_PRODUCTS)
    for name in SOURCE_FILES.split():
        (copy / name).parent.mkdir(exist_ok=True)
        shutil.copy(SOURCE / name, copy / name)


def compile_and_install(source: Path, root: Path) -> None:
    # The user's own settings win. Autoconf's default flags add debug information, which is slow.
    jobs = len(os.sched_getaffinity(0))
    environment = {"CFLAGS": "-O2", "CXXFLAGS": "-O2", "MAKEFLAGS": f"-j{jobs}", **os.environ}
    for command in (
        ["autoreconf", "--install"],
        ["sh", "configure", "--quiet", "--prefix=/", "--disable-dependency-tracking"],
        ["make", "-s", "install-strip", f"DESTDIR={root}"],
    ):
        if subprocess.run(command, cwd=source, env=environment).returncode != 0:
            sys.exit(f"error: cannot compile cudacfg; `{shlex.join(command)}` failed (see above)")


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    """Lets an installer resolve the dependencies without compiling."""
    for name, content in dist_info(LICENCES, PLATFORMS).items():
        path = Path(metadata_directory, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return f"{release_name()}.dist-info"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    require_build_packages()
    with tempfile.TemporaryDirectory(prefix="cudacfg-") as work:
        source, root = Path(work, "source"), Path(work, "root")
        copy_source(source)
        compile_and_install(source, root)
        return pack(root, LICENCES, PLATFORMS, Path(wheel_directory))


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    sdist = f"{release_name()}.tar.gz"
    with tempfile.TemporaryDirectory(prefix="cudacfg-") as work:
        source = Path(work, "source")
        copy_source(source)
        (source / "PKG-INFO").write_bytes(metadata(LICENCES))
        with tarfile.open(Path(sdist_directory, sdist), "w:gz") as archive:
            archive.add(source, release_name(), filter=without_owner)
    return sdist
