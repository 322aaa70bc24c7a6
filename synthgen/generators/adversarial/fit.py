"""Fitting the reference classifier, just as `synthgen evaluate` trains it."""

import tempfile
from pathlib import Path

from synthgen.component import Context
from synthgen.files import replace_json
from synthgen.generators.adversarial.victim import DESCRIPTION, WEIGHTS
from synthgen.learning.classification import Classification, Reference
from synthgen.learning.pool import Pool
from synthgen.learning.tasks import CLASSIFICATION
from synthgen.learning.trainer import Run, Trainer
from synthgen.sample import Sample, Stream
from synthgen.seeds import rng_for

_SHOWINGS = 4  # of each image of an endless stream
_OWN_SEED = -1  # none of evaluate's, whose arms would otherwise start from the attacked model's first weights


def fit(stream: Stream, steps: int, context: Context, folder: Path) -> None:
    learner = Classification(Reference(stream.classes, CLASSIFICATION.side))
    shown = steps * CLASSIFICATION.batch
    indices = list(range(shown // _SHOWINGS))
    if stream.size is not None:
        indices = sorted(rng_for(context.seed, "victim").permutation(stream.size)[:shown].tolist())
    samples = ((context.name, learner.shrunk(Sample(one.image, one.label))) for one in stream.take(indices))
    with tempfile.TemporaryDirectory(prefix="synthgen-") as scratch:
        with context.progress(f"Reading samples for {context.name}", len(indices)) as advance:
            pool = Pool.fill(Path(scratch, "train"), samples, advance)
        rate = CLASSIFICATION.schedule.learning_rate
        trainer = Trainer(learner, pool, pool, steps, rate, context.seed, context.device)
        with context.progress(f"Fitting {context.name}", steps) as advance:
            answers = trainer.run(Run([(context.name, 1)], _OWN_SEED, folder / WEIGHTS), advance)
    description = {
        "type": "adversarial",
        "classes": stream.classes,
        "side": CLASSIFICATION.side,
        "steps": steps,
        "training_accuracy": round(float((answers == pool.labels).mean()), 4),
    }
    replace_json(folder / DESCRIPTION, description)
