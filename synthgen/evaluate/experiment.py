"""Training every arm with every seed, or fine-tuning a user's classifier."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from synthgen.build.executor import run_tasks
from synthgen.component import Progress
from synthgen.evaluate.arms import (
    DISCRIMINATORS,
    Arm,
    arms_of,
    chosen,
    pairs_to_compare,
    unlabelled_split,
    whole_split,
)
from synthgen.evaluate.classification import Classification
from synthgen.evaluate.examples import NO_DOMAIN, Dataset, Example, advancing
from synthgen.evaluate.fine_tuning import AFTER, BEFORE, before_and_after, predict_before
from synthgen.evaluate.held_out import HeldOut
from synthgen.evaluate.leaks import refuse_samples
from synthgen.evaluate.pool import Pool
from synthgen.evaluate.reference import Reference
from synthgen.evaluate.report import Comparison, Findings
from synthgen.evaluate.request import SEGMENTATION, Request
from synthgen.evaluate.robustness import Trial, UnderAttack, hardening, with_hardened
from synthgen.evaluate.scores import Answers, Predictions
from synthgen.evaluate.training import Learner, Loss, Model, Run, Trainer
from synthgen.recipe.model import Ingredient
from synthgen.sources.bad_files import some

if TYPE_CHECKING:
    from synthgen.pretrained import Pretrained


@dataclass(frozen=True)
class Outcome:
    model: Model
    predictions: Predictions
    trains_on: Mapping[str, str]  # by arm
    compare: Callable[[Predictions], list[Comparison]]

    def findings(self, predictions: Predictions) -> Findings:
        scores = {arm: predictions.score(arm, trains_on) for arm, trains_on in self.trains_on.items()}
        groups = len(np.unique(predictions.groups[predictions.rows]))
        return Findings(len(predictions.rows), groups, scores, self.compare(predictions))


@dataclass(frozen=True)
class Experiment:
    dataset: Dataset
    test: HeldOut
    trial: Trial
    request: Request
    scratch: Path
    progress: Progress
    notes: list[str] = field(default_factory=list)

    @property
    def weights(self) -> Path:
        """Those of the last arm's first seed: picking the best would be fitting on the test set."""
        return self.scratch / "weights"

    def compare_arms(self, backbone: "Pretrained | None") -> Outcome:
        recipe, request = self.dataset.recipe, self.request
        arms = chosen(with_hardened(arms_of(recipe, request.task, self._with_domains()), recipe, request), request.arms)
        trainer = self._trainer(self._learner(backbone), arms.values())

        def compare(predictions: Predictions) -> list[Comparison]:
            comparisons = []
            for arm, against in pairs_to_compare(arms):
                ours, theirs = arms[arm].parts, arms[against].parts
                adds = [part for part in ours if set(theirs) < set(ours) and part not in theirs]
                comparisons.append(predictions.compare(arm, against, adds))
            return comparisons

        predictions = self._predictions(trainer, self._train(trainer, arms))
        return Outcome(trainer.learner.model, predictions, {name: str(arm) for name, arm in arms.items()}, compare)

    def fine_tune(self, model: "Pretrained") -> Outcome:
        recipe, taught = self.dataset.recipe, self.dataset.classes
        keep = not set(model.known).isdisjoint([*taught, *self.test.classes])
        if not keep:
            names = f"Its classes ({some(model.known)}) are not the dataset's" if model.known else "It names no classes"
            self.notes.append(f"{names}, so the model got a new head, and '{BEFORE}' scores its features alone.")
        model = model.with_head(taught, keep)
        baseline, everything = next(iter(arms_of(recipe, self.dataset.task).values())), Arm(whole_split(recipe))
        trainer = self._trainer(self._classification(model), [everything] if keep else [everything, baseline])
        before = predict_before(model, trainer, self._shares(baseline), self.progress)
        predictions = self._predictions(trainer, {BEFORE: before[None]} | self._train(trainer, {AFTER: everything}))
        start = "nothing: the model as it is" if keep else f"{baseline} (linear head only)"
        truth = np.array(model.classes)[trainer.test.labels]
        compare = partial(before_and_after, truth=truth, known=model.known, taught=taught)
        return Outcome(model, predictions, {BEFORE: start, AFTER: str(everything)}, compare)

    def _classification(self, model: Model) -> Classification:
        return UnderAttack(model, self.trial) if self.trial.threats else Classification(model)

    def _learner(self, backbone: "Pretrained | None") -> Learner:
        classes, side = self.dataset.classes, self.request.side or self.request.task.side
        if backbone is None:
            return self._classification(Reference(classes, side))
        from synthgen.evaluate.dense import Dense
        from synthgen.evaluate.detection import Detection
        from synthgen.evaluate.segmentation import Segmentation

        kind = Segmentation if self.request.task is SEGMENTATION else Detection
        return kind(Dense(backbone, classes, side, kind.biases(len(classes))))

    @cached_property
    def _unlabelled(self) -> str | None:
        split = unlabelled_split(self.dataset.recipe, self.dataset.task)
        return split if split and next(self.dataset.read(split)).domain != NO_DOMAIN else None

    def _with_domains(self) -> list[Ingredient]:
        """What can be adapted to the unlabelled frames."""
        declared = [item for arm in self.dataset.recipe.arms.values() for item in arm]
        items = dict.fromkeys([*whole_split(self.dataset.recipe), *declared]) if self._unlabelled else {}
        return [item for item in items if next(self.dataset.train([item], 1)).domain != NO_DOMAIN]

    def _pool(self, name: str, learner: Learner, examples: Iterable[Example]) -> Pool:
        return Pool.fill(self.scratch / name, map(learner.shrunk, examples), learner.model.classes)

    def _trainer(self, learner: Learner, arms: Iterable[Arm]) -> Trainer:
        dataset, schedule = self.dataset, self.request.schedule
        ingredients = list(dict.fromkeys(item for arm in arms for item in arm.ingredients))
        most = learner.most_pooled(schedule.steps)
        with self.progress("Reading samples", sum(min(most, dataset.count(item)) for item in ingredients)) as advance:
            train = self._pool("train", learner, advancing(dataset.train(ingredients, most), advance))
        test = self._pool("test", learner, self.test.read())
        refuse_samples(self.test, test, train, self.progress)
        seed, device = dataset.recipe.seed, self.request.device
        return Trainer(learner, train, test, schedule.steps, schedule.learning_rate, seed, device)

    def _train(self, trainer: Trainer, arms: Mapping[str, Arm]) -> dict[str, Answers]:
        """A self-trained arm comes second, because its teacher is the same arm and seed without self-training."""
        seeds, last = range(self.request.schedule.seeds), list(arms.values())[-1]
        teachers = {arm: teacher for arm in arms.values() if (teacher := arm.teacher)}
        others = [arm for arm in dict.fromkeys([*arms.values(), *teachers.values()]) if arm not in teachers]
        frames = None
        if self._unlabelled and any(arm.adapts_by for arm in arms.values()):
            examples = self.dataset.read(self._unlabelled, trainer.learner.most_pooled(trainer.steps))
            frames = self._pool("unlabelled", trainer.learner, examples)

        def kept(arm: Arm, seed: int) -> Path | None:
            if arm in teachers.values():
                return self.scratch / f"teacher-{others.index(arm)}-{seed}"
            return self.weights if (arm, seed) == (last, 0) else None

        def lesson(arm: Arm, seed: int) -> Callable[..., Loss] | None:
            if arm.adapts_by and frames:
                from synthgen.evaluate.adaptation import Adaptation

                teacher = kept(teachers[arm], seed) if arm in teachers else None
                return partial(Adaptation, frames, DISCRIMINATORS in arm.adapts_by, teacher)
            return partial(hardening, arm.attacked_by) if arm.attacked_by else None

        answers: dict[tuple[Arm, int], Answers] = {}
        with self.progress("Training", (len(others) + len(teachers)) * len(seeds) * trainer.steps) as advance:
            for wave in (list(itertools.product(group, seeds)) for group in (others, list(teachers))):
                runs = [Run(self._shares(arm), seed, kept(arm, seed), lesson(arm, seed)) for arm, seed in wave]
                answers |= zip(wave, run_tasks(trainer, runs, self.request.workers, advance), strict=True)
        return {name: np.stack([answers[arm, seed] for seed in seeds]) for name, arm in arms.items()}

    def _shares(self, arm: Arm) -> dict[Ingredient, int]:
        return {item: self.dataset.count(item) for item in arm.ingredients}

    def _predictions(self, trainer: Trainer, by_arm: dict[str, Answers]) -> Predictions:
        metric = trainer.learner.metric(trainer.test)
        return Predictions(metric, self.test.groups, by_arm, np.arange(len(trainer.test)))
