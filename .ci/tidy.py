"""Runs clang-tidy on every C++ source of a CMake build: python3 tidy.py BUILD_FOLDER [GROUP ...]

Most of its time goes on the headers and templates that sources share, so they are linted in three groups, each as one
file. Names must therefore be unique in a group. Kernels are linted as the emulator compiles them, not as nvcc does.
"""

import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
ROOT = Path(__file__).resolve().parent.parent


def group_of(command: dict[str, str]) -> str:
    if "emulator/include" in command["command"]:
        return "emulated"
    return "tests" if "tests" in Path(os.path.relpath(command["file"], ROOT)).parts else "programs"


def inclusion(number: int, file: str) -> str:
    entries = ("main", "LLVMFuzzerTestOneInput")
    renames = "".join(f"#undef {entry}\n#define {entry} {entry}_{number}\n" for entry in entries)
    return f'{renames}#include "{file}"\n'


def lint(name: str, commands: list[dict[str, str]]) -> int:
    source = BUILD / f"tidy_{name}.cpp"
    files = dict.fromkeys(command["file"] for command in commands)
    source.write_text("".join(inclusion(number, file) for number, file in enumerate(files)))
    words = (word for command in commands for word in shlex.split(command["command"].replace("-isystem ", "-isystem")))
    flags = dict.fromkeys(
        word for word in words if word.startswith(("-I", "-D", "-isystem", "-W", "-march", "-fopenmp"))
    )
    tidy = [
        "clang-tidy-16",
        "--quiet",
        f"--config-file={ROOT / '.clang-tidy'}",
        str(source),
        "--",
        "-std=c++20",
        "-ferror-limit=0",
        *flags,
    ]
    result = subprocess.run(tidy, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode


groups = defaultdict(list)
for entry in json.loads((BUILD / "compile_commands.json").read_text()):
    if "bin/nvcc" not in entry["command"]:
        groups[group_of(entry)].append(entry)
names = sys.argv[2:] or ["tests", "programs", "emulated"]
with ThreadPoolExecutor(os.cpu_count()) as pool:
    sys.exit(any(list(pool.map(lint, names, [groups[name] for name in names]))))
