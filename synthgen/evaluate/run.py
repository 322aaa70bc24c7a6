"""A whole evaluation: build, screen the test set, train, score, and record."""

import tempfile
from dataclasses import replace
from pathlib import Path

from synthgen.build.destination import Destination
from synthgen.build.run import build
from synthgen.build.split.looking import Looker
from synthgen.component import Progress
from synthgen.evaluate.arms import arms_of, chosen, unlabelled_split, whole_split
from synthgen.evaluate.examples import Dataset
from synthgen.evaluate.experiment import Experiment
from synthgen.evaluate.features import extractor
from synthgen.evaluate.held_out import held_out
from synthgen.evaluate.inputs import open_test_folders
from synthgen.evaluate.leaks import TrainingPhotos, refuse_photos
from synthgen.evaluate.quality import measure_quality
from synthgen.evaluate.report import Report, Setup
from synthgen.evaluate.request import BACKBONE, BACKBONE_SIDE, Request
from synthgen.evaluate.results import classifier_folder, results_folder, write_results
from synthgen.evaluate.robustness import trial_of, with_hardened
from synthgen.evaluate.significance import METHOD
from synthgen.learning.dense import as_backbone
from synthgen.learning.tasks import CLASSIFICATION
from synthgen.pretrained import Pretrained, load_pretrained
from synthgen.recipe.model import Recipe
from synthgen.store.folder import exclusive


def evaluate(recipe: Recipe, target: Destination, request: Request, progress: Progress) -> Report:
    # Whatever the user may have mistyped is opened before the build, which can be long.
    task = request.task
    arms = arms_of(recipe, task, whole_split(recipe) if unlabelled_split(recipe, task) else ())
    chosen(with_hardened(arms, recipe, request), request.arms)
    folders = open_test_folders(request.tests, recipe, task, progress)
    save_to = request.save_model or (classifier_folder(target, recipe.name) if request.model else None)
    if (pretrained := _pretrained(request)) and save_to:
        pretrained.check_saving(save_to)
    features = extractor(request.features) if task is CLASSIFICATION else None

    built = build(recipe, target, request.workers, request.device, progress)
    dataset = Dataset(recipe, target.folder, built.index, built.opened, task, request.one_class)
    with exclusive(target.folder), tempfile.TemporaryDirectory(prefix="synthgen-") as scratch:
        tuned = pretrained if request.model else None
        test = held_out(dataset, folders, dict.fromkeys([*dataset.classes, *(tuned.known if tuned else ())]))
        photos = TrainingPhotos(dataset, Looker(request.workers, progress))
        shared_drives = refuse_photos(test, photos, dataset)
        trial = trial_of(recipe, request, test)
        experiment = Experiment(dataset, test, trial, request, Path(scratch), progress)
        outcome = experiment.fine_tune(tuned) if tuned else experiment.compare_arms(pretrained)
        predictions, attacked = trial.apart(outcome.predictions)
        model, overall = outcome.model, outcome.findings(predictions)
        if pretrained and save_to:
            facts = {"name": recipe.name, "dataset": built.index.fingerprint, "steps": request.schedule.steps}
            saved = replace(pretrained, classes=model.classes, side=model.side)
            saved.save(experiment.weights, save_to, facts | {"task": task.name, "arm": list(overall.arms)[-1]})
        apart = {name: predictions.on(own) for name, own in test.conditions.items()} | attacked
        conditions = {name: outcome.findings(own) for name, own in apart.items()}
        quality = measure_quality(dataset, test, photos, features, request.device, progress) if features else None
    setup = Setup(
        dataset=built.index.fingerprint,
        model=model.name,
        size=model.side,
        batch=task.batch,
        **request.schedule._asdict(),
        test_images=overall.test_images,
        test_groups=overall.test_groups,
        test_classes=len(test.classes),
    )
    report = Report(
        name=recipe.name,
        task=task.name,
        setup=setup,
        arms=overall.arms,
        method=METHOD.format("stretch of a drive" if test.in_stretches else "track"),
        comparisons=overall.comparisons,
        conditions=conditions,
        quality=quality,
        notes=[*test.notes, *shared_drives, *experiment.notes, *trial.notes],
        results=str(results_folder(target, recipe.name, request)),
        saved_model=str(save_to) if save_to else None,
    )
    write_results(report, predictions, versioned=bool(target.versioning))
    return report


def _pretrained(request: Request) -> Pretrained | None:
    """The user's classifier, or the backbone of a segmenter or detector."""
    if request.task is not CLASSIFICATION:
        return as_backbone(load_pretrained(request.backbone or BACKBONE, None, BACKBONE_SIDE))
    return load_pretrained(request.model, request.side, BACKBONE_SIDE) if request.model else None
