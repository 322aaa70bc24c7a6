"""From each arm's predictions to its scores, and to comparisons between arms."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from synthgen.evaluate.pool import Ids
from synthgen.evaluate.report import ArmScore, ClassScore, Comparison
from synthgen.evaluate.significance import difference

_CONFUSIONS = 3


@dataclass(frozen=True)
class Predictions:
    classes: Sequence[str]
    truth: Ids
    groups: Ids
    by_arm: Mapping[str, Ids]  # by seed and test image

    def score(self, arm: str, trains_on: str) -> ArmScore:
        by_seed = (self.by_arm[arm] == self.truth).mean(1)
        classes = {self.classes[label]: self._class_score(arm, label) for label in np.unique(self.truth).tolist()}
        return ArmScore(
            trains_on=trains_on,
            accuracy=float(by_seed.mean()),
            spread=float(by_seed.std(ddof=1)) if len(by_seed) > 1 else None,
            by_seed=by_seed.tolist(),
            classes=dict(sorted(classes.items(), key=lambda pair: pair[1].accuracy)),
        )

    def _class_score(self, arm: str, label: int) -> ClassScore:
        answers = self.by_arm[arm][:, self.truth == label]
        wrong = Counter(answers[answers != label].tolist()).most_common(_CONFUSIONS)
        mistaken_for = {self.classes[other]: count / answers.size for other, count in wrong}
        return ClassScore(answers.shape[1], float((answers == label).mean()), mistaken_for)

    def compare(
        self, arm: str, against: str, adds: Sequence[str] = (), scope: str = "", classes: Collection[str] = ()
    ) -> Comparison:
        """On the test images of `classes`, by default all."""
        kept = np.isin(self.truth, [self.classes.index(name) for name in classes or self.classes])
        ours, theirs = ((self.by_arm[name] == self.truth)[:, kept] for name in (arm, against))
        found = difference(ours, theirs, self.groups[kept])
        return Comparison(arm, against, list(adds), scope, float(ours.mean()), float(theirs.mean()), **vars(found))

    def answers(self, arm: str) -> list[tuple[str, str]]:
        """(true class, answer) for each test image, with the first seed."""
        pairs = zip(self.truth.tolist(), self.by_arm[arm][0].tolist(), strict=True)
        return [(self.classes[true], self.classes[answer]) for true, answer in pairs]
