"""Run the benchmarks named on the command line, or all of them, and print Markdown tables."""

import argparse
import pkgutil
import secrets
from importlib import import_module

import benchmarks

NAMES = [
    module.name.removeprefix("bench_")
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if module.name.startswith("bench_")
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="fresh by default")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"no benchmark is named {', '.join(unknown)}")

for name in arguments.names or NAMES:
    print(f"\n### {name} (seed {arguments.seed})\n")
    print("| What | Measured | Target | From |\n| --- | --- | --- | --- |", flush=True)
    for result in import_module(f"benchmarks.bench_{name}").run(arguments.seed):
        value = f"{result.value:,.0f}" if abs(result.value) >= 100 else f"{result.value:.3g}"
        target = result.target + ("" if result.met else " **missed**")
        print(f"| {result.what} | {value} {result.unit} | {target} | {result.detail} |", flush=True)
