"""Jobs in which colour, tone or one spot decides: python test/benchmarks/accuracy_jobs.py"""

import sys
import tempfile
from pathlib import Path

from marble_line import Recipe
from marble_line.grading.classifiers import metrics
from marble_line.grading.evaluation.protocol import EvaluationProtocol

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import stone_jobs

JOBS = {
    "pattern": stone_jobs.pattern_job(30, seed=7),
    "varieties": stone_jobs.variety_job(30, 4, seed=7),
    "tone": stone_jobs.tone_job(15, seed=7),
    "defects": stone_jobs.defect_job({"sound": 100, "pit": 20, "crack": 10, "stain": 6}, seed=7),
}

if __name__ == "__main__":
    for name, job in JOBS.items():
        with tempfile.TemporaryDirectory() as folder:
            samples = stone_jobs.write_job(Path(folder), job)
            protocol = EvaluationProtocol.choose(samples, "5", False, 1)
            for recipe in ("deep", "structure"):
                result = protocol.evaluate(samples, Recipe.load(recipe))
                balanced = metrics.balanced_accuracy(result.confusion)
                print(f"{name}, {recipe}: {result.accuracy:.1%}, mean sensitivity {balanced:.1%}")
