"""`python -m benchmarks [TOPIC…]` prints the races and writes build/bench.json."""

import importlib
import json
import os
import sys

from benchmarks.race import ROOT
from recitation import files

TOPICS = ["grading", "frames", "kalman", "sampling", "gibbs", "exact", "chains", "search", "mcts"]


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # both sides get the bytecode cache
    print("| Case | Peer | Ours | Theirs | Ratio |\n|---|---|--:|--:|--:|")
    rows = []
    for topic in sys.argv[1:] or TOPICS:
        for result in importlib.import_module(f"benchmarks.{topic}").run():
            times = f"{result.ours:.3g} s | {result.theirs:.3g} s"
            print(f"| {result.case} | {result.peer} | {times} | {result.ratio:.3g}x |", flush=True)
            rows.append({"case": result.case, "peer": result.peer, "ratio": result.ratio})
    files.write(ROOT / "build" / "bench.json", json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
