#!/usr/bin/env python3
"""Check a `gpuca` binary on one back end against the cases and against the CPU, and time its steps.

Needs numpy, about 12 GB of memory and 12 GB of disk. The exit status is 0 if every check passes.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np

SCRIPTS = Path(__file__).resolve().parent
CASES = SCRIPTS.parent / "tests" / "cases"
GATHERS = ["unbuffered", "buffered32", "buffered64", "buffered128", "multi_block"]
PB_PB = ["--time-bins", "500", "--occupancy", "200", "--tile", "7"]
TENTH_OF_PB_PB = ["--time-bins", "350", "--occupancy", "200"]
O2_COUNTS = {"cluster_row": 23_680_816, "start_cluster": 2_194_546}
# How much more time or memory per digit the whole frame may take than a tenth of it.
GROWTH_ALLOWED = 1.5
KERNEL_ROW = re.compile(r"^kernel +(.+?) +(\d+) +(\d+\.\d+) +\d+\.\d+(.*)$", re.MULTILINE)


@dataclass
class Run:
    """What one command wrote and reported."""

    output: Path
    report: str

    def figure(self, pattern: str) -> float:
        return float(re.findall(pattern, self.report.splitlines()[-1])[0])

    @property
    def ms(self) -> float:
        return self.figure(r"([\d.]+) ms")

    @property
    def mib(self) -> float:
        return self.figure(r"([\d.]+) MiB")


def execute(*command: object) -> str:
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout


def script(name: str, *arguments: object) -> str:
    return execute(sys.executable, SCRIPTS / name, *arguments)


def checksums(path: Path) -> dict[str, tuple[int, int]]:
    """The size and CRC of each column, type and length included."""
    with zipfile.ZipFile(path) as archive:
        return {member.filename: (member.file_size, member.CRC) for member in archive.infolist()}


def length(path: Path, column: str) -> int:
    with np.load(path) as archive:
        return len(archive[column])


class Validation:
    def __init__(self, gpuca: Path, backend: str, work: Path, traces: Path) -> None:
        self.gpuca, self.backend, self.work, self.traces = gpuca, backend, work, traces
        self.failures = 0

    def verdict(self, passed: bool, what: str) -> None:
        self.failures += not passed
        print("ok    " if passed else "FAILED", what, flush=True)

    def run(self, step: str, source: Path, name: str, *options: object, cpu: bool = False) -> Run:
        output = self.work / f"{name}.npz"
        files = ["--input", source, "--output", output]
        backend = ["--backend", "cpu" if cpu else self.backend]
        return Run(output, execute(self.gpuca, "tpc", step, *files, *backend, *options))

    def same(self, expected: Run, actual: Run, what: str) -> None:
        left, right = checksums(expected.output), checksums(actual.output)
        differing = [
            name for name in left.keys() | right.keys() if left.get(name) != right.get(name)
        ]
        self.verdict(not differing, f"{what} {' '.join(sorted(differing))}")

    def case(self, folder: Path, *more: str) -> tuple[bool, str]:
        case = json.loads((folder / "case.json").read_text())
        settings = [f"{name}={value}" for name, value in case["set"].items()] + list(more)
        name = " ".join([folder.name, *more])
        try:
            run = self.run(
                case["step"], folder / "input.npz", name, *(f"--set={s}" for s in settings)
            )
            script("compare.py", folder / "expected.npz", run.output)
        except RuntimeError as error:
            return False, f"{name}: {error}"
        return True, name

    def cases(self) -> None:
        with ThreadPoolExecutor(6) as pool:
            jobs = [pool.submit(self.case, folder) for folder in sorted(CASES.iterdir())]
            jobs += [
                pool.submit(self.case, CASES / "compress-tracks", f"gather={g}") for g in GATHERS
            ]
            for job in jobs:
                self.verdict(*job.result())

    def tiled(self) -> None:
        frame = self.work / "tiled.npz"
        source = CASES / "compress-tracks" / "input.npz"
        script("tile.py", "--input", source, "--repeats", 7, "--output", frame)
        on_cpu = self.run("links", frame, "tiled-cpu", cpu=True)
        what = f"links of {length(frame, 'cluster_row')} tiled clusters equal the CPU's"
        self.same(on_cpu, self.run("links", frame, "tiled-links"), what)

    def timed(self, step: str, source: Path, name: str, *options: object) -> Run:
        """Print the wall time without tracing, and each kernel's mean time with it."""
        trace = self.traces / f"{name}.json"
        traced = self.run(step, source, name, "--repeat", 4, "--trace", trace, *options)
        run = self.run(step, source, name, "--repeat", 8, *options)
        print(f"\n{run.report}{'ms a call':>51} calls registers spills occupancy")
        for kernel, calls, ms, rest in KERNEL_ROW.findall(traced.report):
            print(f"  {kernel:40} {float(ms) / int(calls):8.3f} {calls:>5}{rest}", flush=True)
        return run

    def autotuned(self, digits: Path, clusters: Path) -> None:
        """Time the steps again with the instances that the autotuner picks."""
        tuning = self.work / "tuning.txt"
        with patch.dict(os.environ, GPUCA_TUNING_FILE=str(tuning)):
            for step, source in (("clusters", digits), ("links", clusters)):
                with patch.dict(os.environ, GPUCA_AUTOTUNE="1"):
                    self.run(step, source, "tuning")
                self.timed(step, source, f"{step}-autotuned")

    def tracks(self) -> None:
        frame = self.work / "tracks.npz"
        source = CASES / "compress-tracks" / "input.npz"
        script("tile.py", "--input", source, "--repeats", 28, "--output", frame)
        packed = self.timed("compress", frame, "compress-tracks")
        on_cpu = self.run("compress", frame, "tracks-cpu", cpu=True)
        self.same(on_cpu, packed, "compression with tracks equals the CPU's")
        unpacked = self.timed("decompress", packed.output, "decompress-tracks")
        on_cpu = self.run("decompress", packed.output, "tracks-cpu", cpu=True)
        self.same(on_cpu, unpacked, "decompression with tracks equals the CPU's")

    def pb_pb(self, sectors: str | None) -> None:
        frame, tenth = self.work / "pbpb.npz", self.work / "tenth.npz"
        chosen = ["--sectors", sectors] if sectors else []
        with ThreadPoolExecutor() as pool:
            small = pool.submit(script, "simulate.py", *TENTH_OF_PB_PB, *chosen, "--output", tenth)
            script("simulate.py", *PB_PB, *chosen, "--output", frame)
            small.result()

        on_cpu = self.run("run", frame, "chain-cpu", cpu=True)
        print(on_cpu.report, end="")
        for streams in (1, 2, 4):
            run = self.run("run", frame, "chain", "--set", f"streams={streams}", "--repeat", 4)
            print(run.report, end="")
            self.same(on_cpu, run, f"the Pb-Pb frame on {streams} streams equals the CPU's")
        for column, expected in O2_COUNTS.items() if not sectors else ():
            count = length(on_cpu.output, column)
            what = f"{column} has {count} entries, {count / expected - 1:+.5%} from O2's {expected}"
            self.verdict(abs(count / expected - 1) <= 1e-4, what)

        whole = self.timed("clusters", frame, "clusters")
        self.timed("links", whole.output, "links")
        self.autotuned(frame, whole.output)
        for order in ("time", "z_pad_time"):
            packed = self.timed(
                "compress", whole.output, f"compress-{order}", f"--set=sort_order={order}"
            )
            self.timed("decompress", packed.output, f"decompress-{order}")
        part = self.run("run", tenth, "tenth-chain", "--set", f"streams={streams}", "--repeat", 4)
        digits = length(frame, "digit_row") / length(tenth, "digit_row")
        time, memory = run.ms / part.ms, run.mib / part.mib
        what = f"{digits:.1f} times the digits take {time:.1f} times as long in {memory:.1f} times the memory"
        self.verdict(max(time, memory) <= GROWTH_ALLOWED * digits, what)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuca", type=Path, help="the binary, built in release")
    parser.add_argument("--backend", default="cuda", help="the back end to check (cuda)")
    parser.add_argument(
        "--only",
        choices=["cases", "tiled", "pbpb", "tracks"],
        action="append",
        help="a part to run (all)",
    )
    parser.add_argument(
        "--sectors", help="simulate only these sectors, such as 0,20, on a small machine"
    )
    parser.add_argument("--traces", type=Path, help="a folder in which to keep the traces")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        validation = Validation(
            args.gpuca.resolve(), args.backend, Path(work), args.traces or Path(work)
        )
        parts = {
            "cases": validation.cases,
            "tiled": validation.tiled,
            "pbpb": lambda: validation.pb_pb(args.sectors),
            "tracks": validation.tracks,
        }
        for name in args.only or parts:
            try:
                parts[name]()
            except RuntimeError as error:
                validation.verdict(False, f"{name}: {error}")
    return 1 if validation.failures else 0


if __name__ == "__main__":
    sys.exit(main())
