"""Holds cudacfg's requirements, markers and wheel tags to `packaging` and to conda.

Usage: requirement_property.py SEED CASES PROGRAM, where PROGRAM is tests/unit/requirements.
"""

import logging
import random
import re
import subprocess
import sys

from conda.models.match_spec import MatchSpec
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

from packaging import tags

logging.disable()
rng = random.Random(int(sys.argv[1]))
pick = rng.choice


def sometimes(text, chance=0.2):
    return text if rng.random() < chance else ""


def space():
    return sometimes(" ", 0.3)


def tidy(name):
    return re.sub(r"[-_.]+", "_", name).lower()


def release():
    return ".".join(pick(["0", "1", "1", "2", "10", "01"]) for _ in range(pick([1, 2, 2, 3, 6])))


def python_version(start):
    def suffix(words):
        return sometimes(pick(["", ".", "-", "_"]) + pick(words) + pick(["", "0", "1", ".2"]), 0.25)

    return (
        sometimes("v", 0.03)
        + sometimes("1!", 0.03)
        + pick([start, start, start + ".0", start + ".1", release()])
        + suffix(["a", "b", "rc", "alpha", "c", "pre", "RC"])
        + pick([suffix(["post", "rev", "r"]), sometimes("-1")])
        + suffix(["dev"])
        + sometimes("+" + pick(["cu121", "CU121", "cpu", "1.a", "01-a", "git.1"]), 0.15)
    )


def damaged(text):
    at = rng.randrange(len(text) + 1)
    return text[:at] + pick([*" ,.*=<([])", ""]) + text[at + rng.randrange(2) :]


def pip_case():
    start = release()
    terms = [
        pick(["==", "==", "!=", "<", "<=", ">", ">=", "~=", "===" if rng.random() < 0.2 else "<"])
        + space()
        + pick([python_version(start)] * 4 + [start + ".*"])
        for _ in range(pick([0, 1, 1, 1, 2, 3]))
    ]
    spec = f"{space()},{space()}".join(terms) + sometimes(",", 0.05)
    text = pick(["torch", "Flash.Attn", "a__b", "nvidia-cudnn-cu12"]) + space()
    text += sometimes(pick(["[cuda]", "[ And-Cuda , b ]", "[]"])) + space()
    text += pick([spec] * 8 + [f"({spec})", "@ https://example.org/a.whl"])
    if rng.random() < 0.2 and "===" not in text:
        text = damaged(text)
    versions = [python_version(start) for _ in range(12)]
    # `packaging` reads a comma or a bracket into the text after ===.
    if re.search(r"===[^,]*,|=== *($|[)(])", text):
        return pip_case()
    try:
        wanted = Requirement(text)
    except ValueError:
        return ["pip", text], "invalid"
    versions = [v for v in versions if is_valid(v)]
    digits = "".join(str(int(wanted.specifier.contains(v, prereleases=True))) for v in versions)
    extras = ",".join(sorted(map(tidy, wanted.extras)))
    return ["pip", text, *versions], f"{tidy(wanted.name)}|{extras}|{wanted.url or ''}|{digits}"


def is_valid(version):
    try:
        return bool(Requirement(f"a=={version}"))
    except ValueError:
        return False


def comparison():
    variable, values = pick(
        [
            ("python_version", ["3", "3.9", "3.11", "3.11.0", "3.*", "3.10 3.11", "x"]),
            ("python_full_version", ["3.11", "3.11.2", "3.11.7", "3.11.*", "3.12.0a1"]),
            ("implementation_version", ["3.11.7", "3.10"]),
            ("platform_release", ["5.15", "tegra", "6.1.0", "5.15.0-tegra"]),
            ("platform_version", ["Ubuntu", "#1 SMP"]),
            (pick(["sys_platform", "sys.platform"]), ["linux", "win32", "lin", "linux darwin"]),
            ("platform_machine", ["x86_64", "aarch64", "arm64 aarch64", "x86"]),
            ("platform_system", ["Linux", "linux", "Darwin"]),
            ("os_name", ["posix", "nt"]),
            ("implementation_name", ["cpython", "pypy"]),
            ("platform_python_implementation", ["CPython", "PyPy"]),
            ("extra", ["cuda", "CUDA", ""]),
            (pick(["platform", "python_version"]), ["3.11"]),
        ]
    )
    quote = pick("'\"")
    sides = [variable, quote + pick(values) + quote][:: pick([1, 1, -1])]
    relation = pick(["==", "!=", "<", "<=", ">", ">=", " in ", " not in ", "==", "~="])
    return sides[0] + space() + relation + space() + sides[1]


def marker(depth=0):
    if depth > 2 or rng.random() < 0.5:
        return comparison()
    text = marker(depth + 1) + pick([" and ", " or "]) + marker(depth + 1)
    return pick([text, f"({text})"])


def marker_case():
    text = marker()
    python = pick(["3.9.18", "3.11.0", "3.11.7", "3.12.1"])
    values = {
        "platform_machine": pick(["x86_64", "aarch64"]),
        "python_full_version": python,
        "platform_release": pick(["5.15.0-tegra", "6.1.0"]),
        "platform_version": "#1 SMP Ubuntu",
        "extra": pick(["", "cuda"]),
    }
    question = ["marker", text, *values.values()]
    values |= {"python_version": python.rpartition(".")[0], "implementation_version": python}
    try:
        return question, str(Marker(text).evaluate(values))
    except ValueError:
        return question, "invalid"


def conda_version(start):
    endings = ["a1", "rc2", ".post1", "dev", ".dev1", "_1", "+cu12", "+1", "b", ".0", ".1"]
    return sometimes("1!", 0.03) + pick([start, start, release()]) + sometimes(pick(endings), 0.5)


def conda_versions(start, depth=0):
    if depth > 1 or rng.random() < 0.6:
        relation = pick(["", "", "=", "==", "!=", "<", "<=", ">", ">=", "~="])
        if relation == "~=":
            return relation + start + ".1"
        stars = [start + ".*"] + [start + "*", start + ".*.1", "*"] * (relation == "")
        return relation + pick([conda_version(start)] * 2 + [pick(stars)])
    return conda_versions(start, depth + 1) + pick(",|") + conda_versions(start, depth + 1)


def conda_case():
    start = release()
    versions = conda_versions(start)
    build = pick(["cuda*", "py311_0", "*cpu*"])
    text = sometimes(pick(["conda-forge::", "nvidia/linux-64::"])) + pick(["pytorch", "_a-b"])
    gap = " " if versions[0] not in "<>=!~" else space()
    text += pick(
        [
            "",
            gap + versions,
            gap + versions,
            f"{gap}{versions} {build}",
            f"{gap}{versions}={build}",
            f"[build={build}]",
            f"[version='{versions}', build={build}]",
            f"[version='({versions}),>0']",
        ]
    )
    tries = [conda_version(start) for _ in range(12)]
    try:
        wanted = MatchSpec(text)
    except ValueError:
        return ["conda", text], "invalid"
    digits = "".join(str(int(not wanted.version or wanted.version.match(v))) for v in tries)
    build = wanted.get_raw_value("build") or ""
    return ["conda", text, *tries], f"{tidy(wanted.name)}||{build}|{digits}"


def wheel_case():
    minor, glibc, processor = pick([9, 11, 13]), pick([17, 28]), pick(["x86_64", "aarch64"])
    interpreter = pick(
        ["cp38-cp38", "cp311-cp311", "cp39-abi3", "cp312-abi3", "py3-none", "py2.py3-none"]
        + ["py2-none", "py310-none", "cp311-none", "pp39-pypy39_pp73"]
    )
    systems = ["linux", "manylinux1", "manylinux2014", "manylinux_2_24", "manylinux_2_34"]
    offered = [f"{s}_{p}" for s in [*systems, "musllinux_1_2"] for p in ["x86_64", "aarch64"]]
    platform = ".".join(
        sorted(rng.sample([*offered, "win_amd64", "macosx_11_0_arm64"], pick([1, 2])))
    )
    platform = pick([platform, "any"]) if interpreter.endswith("none") else platform
    name = f"a-1.0-{sometimes('1-')}{interpreter}-{platform}.whl"
    here = [f"{s}_{processor}" for s in systems[: 3 if glibc == 17 else 4]]
    taken = {
        *tags.cpython_tags((3, minor), [f"cp3{minor}"], here),
        *tags.compatible_tags((3, minor), f"cp3{minor}", here),
    }
    question = ["wheel", name, processor, f"3.{minor}", f"2.{glibc}"]
    return question, str(bool(taken & parse_wheel_filename(name)[3]))


def main():
    makers = [pip_case, marker_case, conda_case, wheel_case]
    cases = [make() for make in makers for _ in range(int(sys.argv[2]))]
    questions = "".join("\t".join(question) + "\n" for question, _ in cases)
    answers = subprocess.check_output(sys.argv[3], input=questions, text=True).splitlines()
    wrong = [
        f"{question}\n  cudacfg: {answer}\n  wanted:  {wanted}"
        for (question, wanted), answer in zip(cases, answers, strict=True)
        if answer != wanted
    ]
    valid = sum(wanted != "invalid" for _, wanted in cases)
    print(*wrong[:30], f"{len(wrong)} of {len(cases)} differ; {valid} are valid", sep="\n")
    return bool(wrong) or valid < len(cases) / 2


sys.exit(main())
