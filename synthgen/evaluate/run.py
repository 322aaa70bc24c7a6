"""A whole evaluation: build, screen the test set, train, score, and record."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from synthgen.build.destination import Destination
from synthgen.build.executor import run_tasks
from synthgen.build.run import build
from synthgen.component import Progress
from synthgen.evaluate.arms import arms_of, pairs_to_compare, whole_split
from synthgen.evaluate.examples import Dataset, advancing
from synthgen.evaluate.features import extractor
from synthgen.evaluate.fine_tuning import AFTER, BEFORE, before_and_after, predict_before
from synthgen.evaluate.held_out import HeldOut, held_out
from synthgen.evaluate.inputs import open_test_folder
from synthgen.evaluate.leaks import refuse_photos, refuse_samples
from synthgen.evaluate.pool import Ids, Pool
from synthgen.evaluate.quality import measure_quality
from synthgen.evaluate.reference import Reference
from synthgen.evaluate.report import ArmScore, Comparison, Report, Setup
from synthgen.evaluate.request import BACKBONE_SIDE, Request
from synthgen.evaluate.results import classifier_folder, results_folder, write_results
from synthgen.evaluate.scores import Predictions
from synthgen.evaluate.significance import METHOD
from synthgen.evaluate.training import BATCH, Classifier, Run, Trainer
from synthgen.recipe.model import Arms, Ingredient, Recipe
from synthgen.sources.bad_files import some
from synthgen.store.folder import exclusive

if TYPE_CHECKING:
    from synthgen.pretrained import Pretrained

_LEAST_POOLED = 20_000  # of an ingredient, so that a short run's search for copies is not a short search


def evaluate(recipe: Recipe, target: Destination, request: Request, progress: Progress) -> Report:
    # Whatever the user may have mistyped is opened before the build, which can be long.
    folder = open_test_folder(request.test, target, progress) if request.test else None
    model, save_to = None, None
    if request.model:
        from synthgen.pretrained import load_pretrained

        model = load_pretrained(request.model, request.side, BACKBONE_SIDE)
        save_to = request.save_model or classifier_folder(target, recipe.name)
        model.check_saving(save_to)
    features = extractor(request.features)

    built = build(recipe, target, request.workers, request.device, progress)
    dataset = Dataset(recipe, target.folder, built.index, built.opened)
    with exclusive(target.folder), tempfile.TemporaryDirectory(prefix="synthgen-") as scratch:
        test = held_out(dataset, folder, dict.fromkeys([*built.index.classes, *(model.known if model else ())]))
        shared_drives = refuse_photos(test, dataset, progress)
        experiment = _Experiment(dataset, test, request, Path(scratch), progress)
        outcome = experiment.fine_tune(model, save_to) if model and save_to else experiment.compare_arms()
        quality = measure_quality(dataset, test, features, request.device, progress)
    report = Report(
        name=recipe.name,
        setup=outcome.setup,
        arms=outcome.arms,
        method=METHOD,
        comparisons=outcome.comparisons,
        quality=quality,
        notes=[*test.notes, *shared_drives, *experiment.notes],
        results=str(results_folder(target, recipe.name, fine_tuning=bool(model))),
        saved_model=str(save_to) if model else None,
    )
    write_results(report, outcome.predictions, versioned=bool(target.versioning))
    return report


@dataclass(frozen=True)
class _Outcome:
    setup: Setup
    predictions: Predictions
    arms: dict[str, ArmScore]
    comparisons: list[Comparison]


@dataclass(frozen=True)
class _Experiment:
    dataset: Dataset
    test: HeldOut
    request: Request
    scratch: Path
    progress: Progress
    notes: list[str] = field(default_factory=list)

    def compare_arms(self) -> _Outcome:
        arms = arms_of(self.dataset.recipe)
        trainer = self._trainer(Reference(tuple(self.dataset.index.classes)), arms)
        predictions = self._predictions(trainer, self._train(trainer, arms))
        comparisons = []
        for arm, against in pairs_to_compare(arms):
            is_inside = set(arms[against]) < set(arms[arm])
            adds = [str(item) for item in arms[arm] if is_inside and item not in arms[against]]
            comparisons.append(predictions.compare(arm, against, adds))
        scores = {name: predictions.score(name, _listed(ingredients)) for name, ingredients in arms.items()}
        return _Outcome(self._setup(trainer), predictions, scores, comparisons)

    def fine_tune(self, model: "Pretrained", save_to: Path) -> _Outcome:
        recipe, taught = self.dataset.recipe, self.dataset.index.classes
        keep = not set(model.known).isdisjoint([*taught, *self.test.classes])
        if not keep:
            names = f"Its classes ({some(model.known)}) are not the dataset's" if model.known else "It names no classes"
            self.notes.append(f"{names}, so the model got a new head, and '{BEFORE}' scores its features alone.")
        model = model.with_head(taught, keep)
        baseline, everything = next(iter(arms_of(recipe).values())), whole_split(recipe)
        trainer = self._trainer(model, {AFTER: everything} | ({} if keep else {BEFORE: baseline}))
        before = predict_before(model, trainer, self._shares(baseline), self.progress)
        weights = self.scratch / "weights"
        by_arm = {BEFORE: before[None]} | self._train(trainer, {AFTER: everything}, weights)
        predictions, setup = self._predictions(trainer, by_arm), self._setup(trainer)
        model.save(weights, save_to, {"name": recipe.name, "dataset": setup.dataset, "steps": setup.steps})
        start = "nothing: the model as it is" if keep else f"{_listed(baseline)} (linear head only)"
        scores = {BEFORE: predictions.score(BEFORE, start), AFTER: predictions.score(AFTER, _listed(everything))}
        return _Outcome(setup, predictions, scores, before_and_after(predictions, model.known, taught))

    def _trainer(self, classifier: Classifier, arms: Arms) -> Trainer:
        dataset, schedule = self.dataset, self.request.schedule
        ingredients = list(dict.fromkeys(item for arm in arms.values() for item in arm))
        most = max(_LEAST_POOLED, schedule.steps * BATCH)
        total = sum(min(most, dataset.count(item)) for item in ingredients)
        with self.progress("Reading samples", total) as advance:
            examples = advancing(dataset.train(ingredients, most), advance)
            train = Pool.fill(self.scratch / "train", examples, classifier.classes, classifier.side)
        test = Pool.fill(self.scratch / "test", self.test.read(), classifier.classes, classifier.side)
        refuse_samples(self.test, test, train, self.progress)
        seed, device = dataset.recipe.seed, self.request.device
        return Trainer(classifier, train, test, schedule.steps, schedule.learning_rate, seed, device)

    def _train(self, trainer: Trainer, arms: Arms, save_to: Path | None = None) -> dict[str, Ids]:
        """The first seed's weights are the ones saved: picking the best would be fitting on the test set."""
        seeds = range(self.request.schedule.seeds)
        runs = [Run(self._shares(arm), seed, None if seed else save_to) for arm in arms.values() for seed in seeds]
        with self.progress("Training", len(runs) * trainer.steps) as advance:
            answers = run_tasks(trainer, runs, self.request.workers, advance)
        return dict(zip(arms, np.array(answers).reshape(len(arms), len(seeds), -1), strict=True))

    def _shares(self, ingredients: tuple[Ingredient, ...]) -> dict[Ingredient, int]:
        return {item: self.dataset.count(item) for item in ingredients}

    def _predictions(self, trainer: Trainer, by_arm: dict[str, Ids]) -> Predictions:
        return Predictions(trainer.classifier.classes, trainer.test.labels, self.test.groups, by_arm)

    def _setup(self, trainer: Trainer) -> Setup:
        return Setup(
            dataset=self.dataset.index.fingerprint,
            classifier=trainer.classifier.name,
            size=trainer.classifier.side,
            batch=BATCH,
            **self.request.schedule._asdict(),
            test_images=len(self.test.origins),
            test_groups=len(np.unique(self.test.groups)),
            test_classes=len(self.test.classes),
        )


def _listed(ingredients: tuple[Ingredient, ...]) -> str:
    return ", ".join(map(str, ingredients))
