"""Runs libFuzzer on each target. `make fuzz` builds it and calls this."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import fuzz_seeds

# A model may ask for any amount of memory. Past this cap it must be refused, as when the machine has no more.
SANITIZERS = {"ASAN_OPTIONS": "allocator_may_return_null=1:max_allocation_size_mb=32:quarantine_size_mb=64"}


def fuzz(fuzzer, folder, target, seconds):
    corpus = fuzzer.parent / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    command = [fuzzer, f"-max_total_time={seconds}", "-timeout=30", "-malloc_limit_mb=1000000", "-print_final_stats=1"]
    command += [f"-artifact_prefix={fuzzer.parent}/{target}-", corpus, folder / "seeds" / target]
    environment = os.environ | SANITIZERS | {"PERCEPT_FUZZ": target}
    result = subprocess.run(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True, errors="replace")
    if result.returncode != 0:
        print(re.sub(r"(?m)^(#\d+\t|.*failed to allocate).*\n", "", result.stderr))
    runs, edges = re.search(r"executed_units: (\d+)", result.stderr), re.findall(r"cov: (\d+)", result.stderr)
    print(f"{target}: {'FAILED' if result.returncode else 'passed'}, {runs and runs[1]} inputs, {edges[-1:]} edges")
    return result.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fuzzer", type=Path)
    parser.add_argument("targets", nargs="*", default=fuzz_seeds.TARGETS)
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        folder, fuzzer = fuzz_seeds.prepare(Path(name)), arguments.fuzzer.resolve()
        passed = [fuzz(fuzzer, folder, target, arguments.seconds) for target in arguments.targets]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
