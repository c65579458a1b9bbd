"""Runs clang-tidy on every C++ source of a CMake build: python3 tidy.py BUILD_FOLDER

Most of its time goes on the headers that all sources share, so sources are linted in groups, each as one file.
Kernels are linted as the emulator compiles them, so nvcc's commands are left out.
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


def target_of(command: dict[str, str]) -> str:
    return command["command"].split("CMakeFiles/")[1].split(".dir/")[0]


def lint(name: str, commands: list[dict[str, str]]) -> int:
    source = BUILD / f"tidy_{name}.cpp"
    source.write_text("".join(f'#include "{command["file"]}"\n' for command in commands))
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
        *flags,
    ]
    result = subprocess.run(tidy, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
    return result.returncode


groups = defaultdict(list)
for entry in json.loads((BUILD / "compile_commands.json").read_text()):
    if "nvcc" not in entry["command"].split()[0]:
        groups[target_of(entry)].append(entry)
with ThreadPoolExecutor(os.cpu_count()) as pool:
    sys.exit(any(list(pool.map(lint, groups, groups.values()))))
