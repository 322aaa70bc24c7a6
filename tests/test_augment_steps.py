"""Reading pipelines: the catalogue, located mistakes, label rules and the schema."""

import inspect
import pickle
import subprocess
import sys

import jsonschema
import kornia.augmentation
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_augment_helpers import EXAMPLES, always, parsed

from synthgen.augment.catalogue import BATCH_ARGUMENTS, OPERATIONS, REFUSED, REQUIRED
from synthgen.augment.steps import label_mistakes, parse_pipeline, pipeline_schema
from synthgen.seeds import digest

RESIZES = ("Resize", "LongestMaxSize", "SmallestMaxSize", "RandomResizedCrop")


def mistakes_of(raw):
    mistakes = []
    parse_pipeline(raw, ("here",), mistakes)
    assert all(mistake.at[0] == "here" for mistake in mistakes)
    return {mistake.at[1:]: mistake.message for mistake in mistakes}


def test_every_kornia_operation_is_accepted_or_refused():
    classes = {**vars(kornia.augmentation), **vars(kornia.augmentation.auto)}
    not_operations = ("Base", "3D", "Warning", "Dispather", "PolicySequential")
    names = {name for name, value in classes.items() if inspect.isclass(value)}
    assert {name for name in names if not any(part in name for part in not_operations)} == {*OPERATIONS, *REFUSED}
    assert not OPERATIONS.keys() & REFUSED.keys()


@pytest.mark.parametrize("name", OPERATIONS)
def test_catalogue_has_kornias_arguments_and_defaults(name):
    theirs = dict(inspect.signature(getattr(kornia.augmentation, name)).parameters)
    ours = OPERATIONS[name] | BATCH_ARGUMENTS
    assert theirs.keys() <= ours.keys()
    assert OPERATIONS[name].keys() - theirs.keys() <= ({"p"} if name == "PadTo" else set())
    for key, parameter in theirs.items():
        default = REQUIRED if parameter.default is parameter.empty else parameter.default
        if name in RESIZES and key == "align_corners":
            default = not default
        assert ours[key][1] == (default.lower() if isinstance(default, str) else default), key


def test_every_mistake_is_reported_where_it_is():
    found = mistakes_of(
        [
            {"RandomAfine": {"degrees": 5}},
            {"RandomAffine": {"degres": 5, "scale": [-1, 1], "p": 2, "resample": "bilnear"}},
            {"RandomGaussianBlur": {"kernel_size": [5, 4], "sigma": [2, 1]}},
            "RandomMixUpV2",
            {"one_of": ["RandomInvert", {"RandomJPEG": {"jpeg_quality": "high"}}]},
            {"one_of": {"steps": ["Resize", "RandomHue"], "weights": [1], "pp": 1}},
            {"RandomInvert": None, "p": 1},
            {"RandomInvert": {"same_on_batch": True, "max_val": float("nan"), "p": True}},
            {"RandomRotation": 10},
            {"one_of": []},
            {"one_of": {"steps": ["RandomAffine3D"], "weights": [0]}},
        ]
    )
    expected = {
        (0, "RandomAfine"): "Did you mean 'RandomAffine'?",
        (1, "RandomAffine", "degres"): "Did you mean 'degrees'?",
        (1, "RandomAffine", "degrees"): "is required",
        (1, "RandomAffine", "scale", 0): "above 0",
        (1, "RandomAffine", "p"): "from 0 to 1, not 2",
        (1, "RandomAffine", "resample"): "Did you mean 'bilinear'?",
        (2, "RandomGaussianBlur", "kernel_size", 1): "an odd number",
        (2, "RandomGaussianBlur", "sigma"): "low end first",
        (3,): "refused: it mixes several samples",
        (4, "one_of", 1, "RandomJPEG", "jpeg_quality"): "a number or [low, high], not 'high'",
        (5, "one_of", "steps", 0, "size"): "is required",
        (5, "one_of", "weights"): "each of the 2 steps",
        (5, "one_of", "pp"): "Did you mean 'p'?",
        (6,): "indented under its name",
        (7, "RandomInvert", "same_on_batch"): "can only be false",
        (7, "RandomInvert", "max_val"): "not nan",
        (7, "RandomInvert", "p"): "not True",
        (8, "RandomRotation"): "a mapping of arguments (degrees",
        (9, "one_of"): "at least one step",
        (10, "one_of", "steps", 0): "volumes",
        (10, "one_of", "weights"): "above 0",
    }
    assert found.keys() == expected.keys()
    assert [at for at, words in expected.items() if words not in found[at]] == []


YAML_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "Resize", "zeros"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["steps", "weights", 1]), inner),
    max_leaves=5,
)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.sampled_from([(name, key) for name, signature in OPERATIONS.items() for key in signature]), YAML_VALUES)
def test_any_yaml_gives_steps_or_mistakes(argument, value):
    name, key = argument
    for step in ({name: EXAMPLES.get(name, {}) | {key: value}}, {"one_of": value}, value):
        mistakes = []
        pipeline = parse_pipeline([step], (), mistakes)
        assert bool(pipeline) != bool(mistakes)
        label_mistakes(pipeline, frozenset({"label", "mask", "objects"}))


def test_a_pipeline_is_plain_data_in_one_form():
    pipeline = parsed([always(name) for name in OPERATIONS] + [{"one_of": ["RandomInvert"]}])
    assert {pickle.loads(pickle.dumps(pipeline))} == {pipeline}
    short = parsed([{"RandomRotation": {"degrees": 10}}, "RandomInvert"])
    long = parsed([{"RandomRotation": {"degrees": [-10, 10.0], "resample": 1, "p": 0.5}}, {"RandomInvert": None}])
    assert digest(short) == digest(long) != digest(pipeline)


@pytest.mark.parametrize(
    ("raw", "refused_for"),
    [
        ([always("RandomElasticTransform")], {"objects"}),
        ([{"one_of": ["RandomInvert", "RandomThinPlateSpline"]}], {"objects"}),
        (["RandomJigsaw"], {"label", "objects"}),
        ([always("RandomRotation90")], {"label"}),
        ([{"RandomRotation": {"degrees": 30}}, "RandomPerspective", "RandomHorizontalFlip"], set()),
        ([{"RandomRotation": {"degrees": [170, 190]}}], {"label"}),
        ([{"RandomRotation": {"degrees": 180, "p": 0}}], set()),
        ([{"RandomRotation": {"degrees": 20}}, {"RandomShear": {"shear": 20}}], {"label"}),
        ([{"one_of": [{"RandomRotation": {"degrees": 20}}, {"RandomShear": {"shear": 20}}]}], set()),
        ([{"RandomPerspective": {"distortion_scale": 1}}], {"label"}),
        ([{"RandomTranslate": {"translate_x": 0.1, "padding_mode": "reflection"}}], {"objects"}),
        ([{"RandomTranslate": {"translate_x": 0.9, "padding_mode": "reflection"}}], {"label", "objects"}),
    ],
)
def test_label_rules(raw, refused_for):
    kinds = ("label", "mask", "objects")
    assert {kind for kind in kinds if label_mistakes(parsed(raw), frozenset({kind}))} == refused_for


def test_schema_accepts_pipelines_and_rejects_mistakes():
    jsonschema.Draft202012Validator.check_schema(pipeline_schema())
    schema = jsonschema.Draft202012Validator(pipeline_schema())
    nested = {"one_of": {"steps": ["RandomInvert", {"one_of": [{"RandomHue": None}]}], "weights": [1, 2], "p": 0.5}}
    schema.validate([*map(always, OPERATIONS), nested])
    for step in ("Resize", "Normalize", {"RandomHue": {"hew": 0.1}}, {"RandomBoxBlur": {"kernel_size": 4}}):
        assert not schema.is_valid([step])


def test_reading_imports_no_pixel_library_and_fused_steps_no_torch():
    script = """
import sys
from synthgen.augment.steps import parse_pipeline
assert not {"torch", "kornia", "cv2"} & set(sys.modules)
import numpy as np
from synthgen.augment.augmenter import Augmenter
from synthgen.sample import Sample, Symmetry
pipeline = parse_pipeline([{"RandomPerspective": {"p": 1}}, {"ColorJitter": {"hue": 0.1}}], (), [])
Augmenter(pipeline, Symmetry())([Sample(np.zeros((8, 8, 3), np.uint8))], np.random.default_rng(0))
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
