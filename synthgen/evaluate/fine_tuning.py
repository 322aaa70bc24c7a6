"""What "before" means for a user's classifier, and the fair ways to compare it with "after"."""

from collections.abc import Collection

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from synthgen.component import Progress
from synthgen.evaluate.report import Comparison
from synthgen.evaluate.scores import Predictions
from synthgen.learning.classification import Classification
from synthgen.learning.pool import Ids, Shares
from synthgen.learning.trainer import Trainer
from synthgen.pretrained import Pretrained
from synthgen.sample import Floats
from synthgen.seeds import rng_for, seeded

BEFORE, AFTER = "before", "after"
PROBE_SAMPLES = 2000


def predict_before(model: Pretrained, trainer: Trainer, baseline: Shares, progress: Progress) -> Ids:
    """The model's own answers. One that knows none of the classes would score zero, so it gets a linear head."""
    rng, train, test = rng_for(trainer.recipe_seed, "before"), trainer.train, trainer.test
    rows = np.arange(0) if model.known else np.unique(train.draw(baseline, PROBE_SAMPLES, rng))
    with seeded(rng), progress("Scoring the model as it is", len(rows) + len(test)) as advance:
        network = model.with_head((), keep=True).network().to(trainer.device)
        if not model.known:
            features = np.concatenate([*Classification(model).outputs(network, train, rows, trainer.device)])
            network = nn.Sequential(
                network, _ridge(features, train.labels[rows], len(model.classes)).to(trainer.device)
            )
            advance(len(rows))
        answers = trainer.learner.answers(network, test, trainer.device)
        advance(len(test))
        return answers


def _ridge(features: Floats, labels: Ids, classes: int) -> nn.Linear:
    """Least squares to one-hot labels. The penalty does not depend on the scale."""
    centred, targets = features - features.mean(0), np.eye(classes)[labels]
    penalty = np.square(centred).sum(1).mean() + 1e-6
    weights = np.linalg.solve(centred.T @ centred + penalty * np.eye(centred.shape[1]), centred.T @ targets)
    head, bias = nn.Linear(*weights.shape), targets.mean(0) - features.mean(0) @ weights
    head.load_state_dict({"weight": torch.from_numpy(weights.T), "bias": torch.from_numpy(bias)})
    return head


def before_and_after(
    predictions: Predictions, truth: NDArray[np.str_], known: Collection[str], taught: Collection[str]
) -> list[Comparison]:
    """Overall, and apart wherever new classes would pass for a gain or a gain would hide forgetting."""
    tested = set(truth[predictions.rows].tolist())
    old = tested & set(known)
    scopes = {
        "classes that it knew and the dataset has": old & set(taught),
        "classes that it knew and the dataset lacks": old - set(taught),
        "classes that are new to it": tested - old,
    }
    apart = [(scope, classes) for scope, classes in scopes.items() if classes and classes != tested]
    return [
        predictions.on(np.isin(truth, [*classes])).compare(AFTER, BEFORE, scope=scope)
        for scope, classes in [("", tested), *apart]
    ]
