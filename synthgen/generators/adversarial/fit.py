"""Fitting the reference classifier, just as `synthgen evaluate` trains it."""

import tempfile
from pathlib import Path

import orjson

from synthgen.component import Context
from synthgen.evaluate.classification import Classification
from synthgen.evaluate.examples import Example, advancing
from synthgen.evaluate.pool import Pool
from synthgen.evaluate.reference import Reference
from synthgen.evaluate.request import CLASSIFICATION
from synthgen.evaluate.training import Run, Trainer
from synthgen.generators.adversarial.victim import DESCRIPTION, WEIGHTS
from synthgen.recipe.model import Ingredient
from synthgen.sample import Stream
from synthgen.seeds import rng_for

_SHOWINGS = 4  # of each image of an endless stream
_OWN_SEED = -1  # none of evaluate's, whose arms would otherwise start from the attacked model's first weights


def fit(stream: Stream, steps: int, context: Context, folder: Path) -> None:
    learner, item = Classification(Reference(stream.classes, CLASSIFICATION.side)), Ingredient(context.name)
    shown = steps * CLASSIFICATION.batch
    indices = list(range(shown // _SHOWINGS))
    if stream.size is not None:
        indices = sorted(rng_for(context.seed, "victim").permutation(stream.size)[:shown].tolist())
    examples = (Example(sample.image, stream.classes[sample.label or 0], item, "") for sample in stream.take(indices))
    with tempfile.TemporaryDirectory(prefix="synthgen-") as scratch:
        with context.progress(f"Reading samples for {context.name}", len(indices)) as advance:
            pool = Pool.fill(Path(scratch, "train"), map(learner.shrunk, advancing(examples, advance)), stream.classes)
        rate = CLASSIFICATION.schedule.learning_rate
        trainer = Trainer(learner, pool, pool, steps, rate, context.seed, context.device)
        with context.progress(f"Fitting {context.name}", steps) as advance:
            answers = trainer.run(Run({item: 1}, _OWN_SEED, folder / WEIGHTS), advance)
    description = {
        "type": "adversarial",
        "classes": stream.classes,
        "side": CLASSIFICATION.side,
        "steps": steps,
        "training_accuracy": round(float((answers == pool.labels).mean()), 4),
    }
    (folder / DESCRIPTION).write_bytes(orjson.dumps(description, option=orjson.OPT_INDENT_2))
