"""cudacfg's probe for one module: it imports that, and as little else as it can.

    python import.py MODULE

Each line for cudacfg starts with "cudacfg". A success gives "mapped NAME" for each library, and
"imported". A failure gives "raised", the traceback, "frame PATH" for each file on the way,
"missing MODULE" if Python did not find one, "provider PATH" for a module that lacks a name, and
"failed" with a sentence.
"""

import sys

# `python -c` looks in the working folder first, which may be anybody's clone.
if sys.path and not sys.path[0]:
    del sys.path[0]

import faulthandler
import os

# Some packages redirect the standard streams.
REPORT = os.dup(1)


def write(text: str) -> None:
    os.write(REPORT, (text + "\n").encode(errors="replace"))


def say(word: str, text: str = "") -> None:
    write("\ncudacfg {} {}".format(word, " ".join(text.split())))


def say_provider(error: BaseException) -> None:
    """Which file's package lacks the name. Before Python 3.10, only the message tells."""
    quoted = str(error).partition("module '")[2].partition("'")[0]
    name = getattr(error, "name", None) if isinstance(error, ImportError) else quoted
    if str(getattr(error, "path", "")).endswith(".so") and "cannot import name" not in str(error):
        return  # the loader has refused a file
    while name and not getattr(sys.modules.get(name), "__file__", None):
        name = name.rpartition(".")[0]
    if name:
        write(f"cudacfg provider {sys.modules[name].__file__}".replace("\n", "?"))


def report(error: BaseException) -> None:
    import traceback

    say("raised")
    write("".join(traceback.format_exception(type(error), error, error.__traceback__)))
    chain = [error]
    while chain[-1].__cause__ and chain[-1].__cause__ not in chain:
        chain.append(chain[-1].__cause__)
    for link in chain:
        for frame in traceback.extract_tb(link.__traceback__):
            write("cudacfg frame " + frame.filename.replace("\n", "?"))
    root = chain[-1]
    if isinstance(root, ModuleNotFoundError) and root.name:
        say("missing", root.name)
    if isinstance(root, (ImportError, AttributeError)):
        say_provider(root)
    say("failed", f"{type(root).__name__}: {str(root).strip()[:300]}")


def main(module: str) -> None:
    faulthandler.enable(REPORT, all_threads=False)
    del sys.argv[1:]
    try:
        __import__(module)
        with open("/proc/self/maps", errors="replace") as maps:
            for name in {os.path.basename(line.strip()) for line in maps if ".so" in line}:
                say("mapped", name)
        say("imported")
    except BaseException as error:
        report(error)
    # Leave at once: a package's threads and exit handlers can take long.
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
