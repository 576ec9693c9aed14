#!/usr/bin/env python3
"""Sets the default layout beside the published baseline, in the simulator.

Prints the tables of docs/layout.md, and `agreement` that of docs/running.md. That one sets the
simulator beside live runs. It and `queues` need none of the traces that this file names.
"""

import argparse
import csv
import io
import json
import random
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

Run = dict[str, str]
Row = list[str]

STOCKS = "stocks-100.csv"
TICKS = "ticks-20131008-first-hour.csv"
BASELINE = "--layout levels --queue fifo --cooperation full"
DEGREES = "--sweep degree=1,2,3,4,5,6,8,10,12,16"
TAGGINGS = "--sweep tagging=repository,source"
WORKLOADS = [
    (STOCKS, "--stringent 20"),
    (STOCKS, "--stringent 50"),
    (STOCKS, "--stringent 80"),
    (STOCKS, "--stringent 80 --send-cost 50ms"),
    (TICKS, "--stringent 80"),
    ("ticks-20131009.csv", "--stringent 80"),
    ("fx-20140508.csv", "--stringent 80 --tolerance-scale 0.001"),
    ("sensors.csv", "--stringent 80 --tolerance-scale 10"),
]
OPENINGS = [
    (STOCKS, "--stringent 80 --to 2500"),
    (STOCKS, "--stringent 80 --to 2500 --send-cost 50ms"),
    (TICKS, "--stringent 80"),
]
VARIANTS = [
    "",
    "--omit search",
    "--omit learning",
    "--omit early-sending",
    "--omit top-ups",
    "--shedding none",
    "--queue linecutting",
    "--queue in-place",
    "--queue fifo",
]
# The uplinks of the source and the ten repositories, in kbit/s, and the options.
AGREEMENTS: list[tuple[list[int], str]] = [
    ([], "--send-cost 12.5ms"),
    ([64, *[64, 256] * 5], "--send-cost 0s"),
    ([24, *[32, 128] * 5], "--send-cost 0s"),
]


@dataclass
class Bench:
    nearcast: str
    traces: Path
    seed: int
    scratch: Path

    def output(self, *words: str) -> str:
        command = [self.nearcast, *words]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(done.stderr)
        return done.stdout

    def simulate(self, trace: Path | str, options: str, *more: str) -> list[Run]:
        words = [str(self.traces / trace), "--csv", "--seed", str(self.seed), *options.split()]
        return list(csv.DictReader(io.StringIO(self.output("simulate", *words, *more))))

    def write(self, name: str, header: str, rows: Iterable[Iterable[object]]) -> Path:
        path = self.scratch / name
        with path.open("w", newline="") as file:
            print(header, file=file)
            csv.writer(file, lineterminator="\n").writerows(rows)
        return path


def loss(run: Run) -> float:
    return float(run["fidelity_loss_percent"])


def millions(run: Run) -> str:
    return f"{(int(run['messages']) + int(run['control_messages'])) / 1e6:.2f}"


def heartbeats(run: Run) -> str:
    return f"{int(run['heartbeats']) / 1e6:.1f}"


def targets(bench: Bench) -> Iterator[Row]:
    counts = ["Million messages", "Million heartbeats"]
    yield ["Workload", "Baseline", "Its loss, %", "Our loss, %", "Ratio", *counts]
    for trace, options in WORKLOADS:
        best = min(bench.simulate(trace, f"{options} {BASELINE} {DEGREES} {TAGGINGS}"), key=loss)
        [ours] = bench.simulate(trace, options)
        yield [
            f"{trace} `{options}`",
            f"degree {best['degree']}, {best['tagging']}",
            f"{loss(best):.3g}",
            f"{loss(ours):.3g}",
            f"{loss(best) / loss(ours):.2f}",
            f"{millions(best)}, ours {millions(ours)}",
            f"{heartbeats(best)}, ours {heartbeats(ours)}",
        ]


def techniques(bench: Bench) -> Iterator[Row]:
    yield ["Loss, %", "Stocks", "Stocks at 50 ms", "Ticks"]
    for variant in VARIANTS:
        runs = [bench.simulate(trace, f"{options} {variant}") for trace, options in OPENINGS]
        yield [f"`{variant}`" if variant else "defaults", *(f"{loss(run):.3g}" for [run] in runs)]


def changes(rng: random.Random, shares: list[float]) -> Iterator[tuple[str, int, int]]:
    """Five minutes of Poisson changes at 120 a second, where one node can send 80."""
    time = 0.0
    for value in range(120 * 300):
        time += rng.expovariate(120)
        yield f"{time:.6f}", rng.choices(range(len(shares)), shares)[0], value


def queues(bench: Bench) -> Iterator[Row]:
    items = range(50)
    bench.write("delays.csv", "from,to,ms", [("source", "r1", 1)])
    bench.write("interests.csv", "repository,item,tolerance", [("r1", n, 0) for n in items])
    yield ["Rates", "Queue", "Staleness, ms", "Loss, %"]
    for rates, shares in ("uniform", [1.0] * 50), ("skewed", [1 / (n + 1) for n in items]):
        rows = changes(random.Random(bench.seed), shares)
        trace = bench.write("trace.csv", "time,item,value", rows)
        sweep = "--sweep queue=fifo,in-place,linecutting,weighted"
        for run in bench.simulate(trace, sweep, "--scenario", str(bench.scratch)):
            staleness = float(run["mean_staleness_ms"])
            yield [rates, run["queue"], f"{staleness:.0f}", f"{loss(run):.1f}"]


def with_burst(trace: Path) -> Iterator[tuple[str, str, str]]:
    """Ten minutes as they were, ten squeezed into one, and five more as they were."""
    with trace.open(newline="") as file:
        for row in csv.DictReader(file):
            time = float(row["time"])
            if time < 1500:
                squeezed = min(max(time - 600, 0), 600)
                yield f"{time - 0.9 * squeezed:.4f}", row["item"], row["value"]


def shedding(bench: Bench) -> Iterator[Row]:
    trace = bench.write("trace.csv", "time,item,value", with_burst(bench.traces / STOCKS))
    sweep = "--stringent 80 --heartbeats sent --sweep shedding=none,random,cheapest"
    yield ["Shedding", "Loss, %", "Updates shed"]
    for run in bench.simulate(trace, sweep):
        yield [run["shedding"], f"{loss(run):.3g}", run["shed"]]


def agreement(bench: Bench) -> Iterator[Row]:
    trace, folder = bench.scratch / "prices.csv", bench.scratch / "ten"
    market = f"--generate --items 40 --rate 8 --duration 40s --seed {bench.seed}"
    trace.write_text(bench.output("trace", *market.split()))
    bench.simulate(trace, "--repositories 10 --stringent 80", "--save-scenario", str(folder))
    yield ["Uplinks, kbit/s", "Options", "Simulated loss, %", "Live loss, %"]
    for kbits, options in AGREEMENTS:
        rates = [(f"r{n}" if n else "source", f"{kbit}kbit") for n, kbit in enumerate(kbits)]
        bench.write("ten/uplinks.csv", "node,rate", rates)
        words = ["--scenario", str(folder), *options.split()]
        [simulated] = bench.simulate(trace, "", *words)
        live = json.loads(bench.output("run", str(trace), "--speed=1", "--json", *words))
        uplinks = ", ".join(map(str, kbits[:3])) or "no limit"
        yield [uplinks, f"`{options}`", f"{loss(simulated):.3g}", f"{loss(live):.3g}"]


TABLES = {table.__name__: table for table in (targets, techniques, queues, shedding, agreement)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nearcast")
    parser.add_argument("--traces", type=Path, default=Path())
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--table", action="append", choices=TABLES)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.nearcast, arguments.traces, arguments.seed, Path(scratch))
        for name in arguments.table or TABLES:
            for number, row in enumerate(TABLES[name](bench)):
                print("|", " | ".join(row), "|", flush=True)
                if number == 0:
                    print("|---" * len(row) + "|")
            print()


if __name__ == "__main__":
    main()
