"""Times an embed_detect's start, and watches its memory: python3 measure.py PROGRAM FRAME.bgr [FRAMES]

The frame is the one that `run` leaves in its KEEP folder: 512x512, with a stride of 1,600 bytes.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

PROGRAM, FRAME = sys.argv[1], Path(sys.argv[2]).read_bytes()
FRAMES = int(sys.argv[3]) if len(sys.argv) > 3 else 10_000
STRIDE = 1600


def seconds_to_first_line() -> float:
    command = [PROGRAM, "512", "512", str(STRIDE), "bgr"]
    with open(sys.argv[2], "rb") as frame:
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=frame, stdout=subprocess.PIPE) as program:
            assert program.stdout and program.stdout.readline(), "nothing was detected"
            return time.perf_counter() - start


def watch_memory() -> None:
    """On changing strips of the frame, 32 rows high, as they are quick."""
    command = [PROGRAM, "512", "32", str(STRIDE), "bgr"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as program:
        assert program.stdin
        for number in range(1, FRAMES + 1):
            program.stdin.write(FRAME[number % 480 * STRIDE :][: 32 * STRIDE])
            if number in (10, 100, 1000, FRAMES):
                status = Path(f"/proc/{program.pid}/status").read_text().splitlines()
                print(f"frame {number}:", *(" ".join(line.split()) for line in status if line.startswith("VmRSS")))
    assert program.returncode == 0


times = [1000 * seconds_to_first_line() for _ in range(11)]
print(f"first result: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
if FRAMES:
    watch_memory()
