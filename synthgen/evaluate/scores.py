"""From each arm's answers to its scores, and to comparisons between arms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from synthgen.evaluate.metrics import Measured, Metric
from synthgen.evaluate.report import ArmScore, ClassScore, Comparison
from synthgen.evaluate.significance import Flags, Scores, difference
from synthgen.learning.pool import Ids
from synthgen.learning.trainer import Answers


@dataclass(frozen=True)
class Predictions:
    metric: Metric
    groups: Ids  # of every test image
    by_arm: Mapping[str, Answers]  # by seed first
    rows: Ids  # the test images that count

    def on(self, kept: Flags) -> "Predictions":
        return self if kept[self.rows].all() else replace(self, rows=self.rows[kept[self.rows]])

    @cached_property
    def _blocks(self) -> Ids:
        return np.unique(self.groups[self.rows], return_inverse=True)[1] % self.metric.most_groups

    @cached_property
    def _measured(self) -> dict[str, list[Measured]]:
        return {
            arm: [self.metric.measure(answers[self.rows], self.rows, self._blocks) for answers in by_seed]
            for arm, by_seed in self.by_arm.items()
        }

    def _by_image(self, arm: str) -> Scores:
        return np.stack([run.by_image for run in self._measured[arm]])

    def score(self, arm: str, trains_on: str) -> ArmScore:
        runs, by_seed, answers = self._measured[arm], self._by_image(arm).mean(1), self.by_arm[arm][:, self.rows]
        classes = {
            self.metric.classes[label]: ClassScore(
                images,
                float(np.mean([run.by_class[label][1] for run in runs])),
                self.metric.mistaken_for(answers, self.rows, label),
            )
            for label, (images, _) in runs[0].by_class.items()
        }
        return ArmScore(
            trains_on=trains_on,
            score=float(by_seed.mean()),
            spread=float(by_seed.std(ddof=1)) if len(by_seed) > 1 else None,
            by_seed=by_seed.tolist(),
            also={name: float(np.mean([run.also[name] for run in runs])) for name in runs[0].also},
            classes=dict(sorted(classes.items(), key=lambda pair: pair[1].score)),
        )

    def compare(self, arm: str, against: str, adds: Sequence[str] = (), scope: str = "") -> Comparison:
        ours, theirs = self._by_image(arm), self._by_image(against)
        found = difference(ours, theirs, self._blocks)
        return Comparison(arm, against, list(adds), scope, float(ours.mean()), float(theirs.mean()), **vars(found))
