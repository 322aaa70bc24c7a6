"""Training every arm with every seed, or fine-tuning a user's classifier."""

import itertools
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from synthgen.build.executor import run_tasks
from synthgen.component import Progress
from synthgen.errors import InputError
from synthgen.evaluate.adaptation import Adaptation
from synthgen.evaluate.arms import (
    DISCRIMINATORS,
    Arm,
    arms_of,
    chosen,
    pairs_to_compare,
    unlabelled_split,
    whole_split,
)
from synthgen.evaluate.examples import Dataset, Example
from synthgen.evaluate.fine_tuning import AFTER, BEFORE, before_and_after, predict_before
from synthgen.evaluate.held_out import HeldOut
from synthgen.evaluate.leaks import refuse_samples
from synthgen.evaluate.metrics import METRICS
from synthgen.evaluate.report import Comparison, Findings
from synthgen.evaluate.request import Request
from synthgen.evaluate.robustness import Trial, UnderAttack, hardening, with_hardened
from synthgen.evaluate.scores import Predictions
from synthgen.learning.classification import Classification, Reference
from synthgen.learning.dense import Dense
from synthgen.learning.detection import Detection
from synthgen.learning.pool import NO_DOMAIN, Pool, Shares, domain_of
from synthgen.learning.segmentation import Segmentation
from synthgen.learning.tasks import SEGMENTATION
from synthgen.learning.trainer import Answers, Learner, Loss, Model, Run, Trainer
from synthgen.pretrained import Pretrained
from synthgen.recipe.model import Ingredient
from synthgen.wording import some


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

    def compare_arms(self, backbone: Pretrained | None) -> Outcome:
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

    def fine_tune(self, model: Pretrained) -> Outcome:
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

    def _learner(self, backbone: Pretrained | None) -> Learner:
        classes, side = self.dataset.classes, self.request.side or self.request.task.side
        if backbone is None:
            return self._classification(Reference(classes, side))
        kind = Segmentation if self.request.task is SEGMENTATION else Detection
        return kind(Dense(backbone, classes, side, kind.biases(len(classes))))

    @cached_property
    def _unlabelled(self) -> str | None:
        split = unlabelled_split(self.dataset.recipe, self.dataset.task)
        return split if split and domain_of(next(self.dataset.read(split)).sample) != NO_DOMAIN else None

    def _with_domains(self) -> list[Ingredient]:
        """What can be adapted to the unlabelled frames."""
        declared = [item for arm in self.dataset.recipe.arms.values() for item in arm]
        items = dict.fromkeys([*whole_split(self.dataset.recipe), *declared]) if self._unlabelled else {}
        return [item for item in items if domain_of(next(self.dataset.train([item], 1)).sample) != NO_DOMAIN]

    def _pool(self, name: str, learner: Learner, examples: Iterable[Example], total: int) -> Pool:
        ids = {name: label for label, name in enumerate(learner.model.classes)}
        samples = ((item, replace(learner.shrunk(sample), label=ids.get(own))) for item, sample, own in examples)
        with self.progress(f"Reading {name}", total) as advance:
            return Pool.fill(self.scratch / name, samples, advance)

    def _trainer(self, learner: Learner, arms: Collection[Arm]) -> Trainer:
        dataset, schedule = self.dataset, self.request.schedule
        ingredients = list(dict.fromkeys(item for arm in arms for item in arm.ingredients))
        most = learner.most_pooled(schedule.steps)
        total = sum(min(most, dataset.count(item)) for item in ingredients)
        train = self._pool("samples", learner, dataset.train(ingredients, most), total)
        if empty := [arm for arm in arms if train.parts.keys().isdisjoint(arm.ingredients)]:
            raise InputError(
                f"{dataset.recipe.path}: '{empty[0]}' has none of the dataset's classes, so its arm has nothing to "
                "learn. Rename them with a class_map, or list other arms under arms."
            )
        test = self._pool("test images", learner, self.test.read(), len(self.test.origins))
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
            most = trainer.learner.most_pooled(trainer.steps)
            total = sum(min(most, count) for count in self.dataset.listed(self._unlabelled).values())
            frames = self._pool("unlabelled frames", trainer.learner, self.dataset.read(self._unlabelled, most), total)

        def kept(arm: Arm, seed: int) -> Path | None:
            if arm in teachers.values():
                return self.scratch / f"teacher-{others.index(arm)}-{seed}"
            return self.weights if (arm, seed) == (last, 0) else None

        def lesson(arm: Arm, seed: int) -> Callable[..., Loss] | None:
            if arm.adapts_by and frames:
                teacher = kept(teachers[arm], seed) if arm in teachers else None
                return partial(Adaptation, frames, DISCRIMINATORS in arm.adapts_by, teacher)
            return partial(hardening, arm.attacked_by) if arm.attacked_by else None

        answers: dict[tuple[Arm, int], Answers] = {}
        with self.progress("Training", (len(others) + len(teachers)) * len(seeds) * trainer.steps) as advance:
            for wave in (list(itertools.product(group, seeds)) for group in (others, list(teachers))):
                runs = [Run(self._shares(arm), seed, kept(arm, seed), lesson(arm, seed)) for arm, seed in wave]
                answers |= zip(wave, run_tasks(trainer, runs, self.request.workers, advance), strict=True)
        return {name: np.stack([answers[arm, seed] for seed in seeds]) for name, arm in arms.items()}

    def _shares(self, arm: Arm) -> Shares:
        return [(item, self.dataset.count(item)) for item in sorted(set(arm.ingredients))]

    def _predictions(self, trainer: Trainer, by_arm: dict[str, Answers]) -> Predictions:
        metric = METRICS[self.dataset.task](trainer.learner.model.classes, trainer.test)
        return Predictions(metric, self.test.groups, by_arm, np.arange(len(trainer.test)))
