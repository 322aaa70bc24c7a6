"""What "before" means for a user's classifier, and the fair ways to compare it with "after"."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from synthgen.component import Progress
from synthgen.evaluate.classification import Classification
from synthgen.evaluate.pool import Ids, Pool
from synthgen.evaluate.report import Comparison
from synthgen.evaluate.scores import Predictions
from synthgen.evaluate.training import Trainer, repeatable
from synthgen.recipe.model import Ingredient
from synthgen.sample import Floats
from synthgen.seeds import rng_for

if TYPE_CHECKING:
    from synthgen.pretrained import Pretrained

BEFORE, AFTER = "before", "after"
PROBE_SAMPLES = 2000


def predict_before(model: "Pretrained", trainer: Trainer, baseline: dict[Ingredient, int], progress: Progress) -> Ids:
    """The model's own answers. One that knows none of the classes would score zero, so it gets a linear head."""
    rng, train, test = rng_for(trainer.recipe_seed, "before"), trainer.train, trainer.test
    rows = np.arange(0) if model.known else np.unique(train.draw(baseline, PROBE_SAMPLES, rng))
    with repeatable(rng), progress("Scoring the model as it is", len(rows) + len(test)) as advance:
        network = model.with_head((), keep=True).network().to(trainer.device)

        def run(pool: Pool, rows: Ids, readout: Floats | None = None) -> Floats:
            batches = []
            for batch in Classification(model).outputs(network, pool, rows, trainer.device):
                batches.append(batch if readout is None else _with_bias(batch) @ readout)
                advance(len(batch))
            return np.concatenate(batches)

        readout = None if model.known else _ridge(run(train, rows), train.labels[rows], len(model.classes))
        return run(test, np.arange(len(test)), readout).argmax(1)


def _with_bias(features: Floats) -> Floats:
    return np.pad(features, ((0, 0), (0, 1)), constant_values=1)


def _ridge(features: Floats, labels: Ids, classes: int) -> Floats:
    """Least squares to one-hot labels, with the bias as the last row. The penalty does not depend on the scale."""
    centred, targets = features - features.mean(0), np.eye(classes)[labels]
    penalty = np.square(centred).sum(1).mean() + 1e-6
    weights = np.linalg.solve(centred.T @ centred + penalty * np.eye(centred.shape[1]), centred.T @ targets)
    return np.vstack([weights, targets.mean(0) - features.mean(0) @ weights]).astype(np.float32)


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
