"""Plants each known fault in a copy of the source, and fails unless the referee catches it.

python test/mutants/run.py [WORDS OF A NAME]
"""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from planted import MUTANTS

ROOT = Path(__file__).parents[2]

#: Runs the copy, though an editable install has a finder of its own that comes before the path.
FROM_THE_COPY = """
import sys
sys.meta_path[:] = [each for each in sys.meta_path if "editable" not in type(each).__module__]
sys.path.insert(0, "src")
from marble_line.cli.main import main
main()
"""


def objections(mutant):
    """The referee's complaints about a shift with this fault, and whether `sim` failed."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("src", "config", "msg"):
            shutil.copytree(ROOT / part, folder / part)
        file = folder / "src/marble_line" / mutant.file
        source = file.read_text(encoding="utf-8")
        if source.count(mutant.old) != 1:
            raise SystemExit(f"{mutant.name}: {mutant.file} no longer has its text exactly once")
        file.write_text(source.replace(mutant.old, mutant.new), encoding="utf-8")
        scenario = {"stone": "plain", "slabs": 12} | mutant.scenario
        (folder / "scenario.yaml").write_text(json.dumps(scenario))
        command = [sys.executable, "-c", FROM_THE_COPY, "sim", "--no-ros", "--json"]
        done = subprocess.run(
            [*command, "--scenario", "scenario.yaml"], cwd=folder, capture_output=True, text=True
        )
    if not done.stdout:
        raise SystemExit(f"{mutant.name}: the shift gave no result\n{done.stderr}")
    result = json.loads(done.stdout)
    misrouted = [f"{result['misrouted']} misrouted"] if result["misrouted"] else []
    return misrouted + result["problems"], done.returncode != 0


def verdict(mutant):
    """Empty if the fault is caught for the reason expected."""
    complaints, failed = objections(mutant)
    if failed and any(mutant.complaint in each for each in complaints):
        return ""
    return f"not caught: '{mutant.complaint}' is not among {complaints[:3]}"


def control(mutant):
    """Empty if the same shift is sound without the fault."""
    complaints, failed = objections(replace(mutant, new=mutant.old))
    return f"fails with nothing planted: {complaints[:3]}" if failed or complaints else ""


def main(words=""):
    chosen = [mutant for mutant in MUTANTS if words in mutant.name]
    shifts = list({json.dumps(mutant.scenario): mutant for mutant in chosen}.values())
    with ThreadPoolExecutor(2) as pool:
        unsound = [
            f"{m.name}: {why}"
            for m, why in zip(shifts, pool.map(control, shifts), strict=True)
            if why
        ]
        verdicts = list(pool.map(verdict, chosen))
    for mutant, why in zip(chosen, verdicts, strict=True):
        print(f"{mutant.name}: {why or 'caught'}")
    print(*unsound, f"{verdicts.count('')} of {len(chosen)} caught", sep="\n")
    return int(not chosen or any(verdicts) or bool(unsound))


if __name__ == "__main__":
    sys.exit(main(" ".join(sys.argv[1:])))
