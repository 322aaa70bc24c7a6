"""The verdicts' error rate, and the distances against their definitions."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import sqrtm

from synthgen.evaluate.distances import frechet_distance, kernel_distance, spread_within_classes
from synthgen.evaluate.metrics import AveragePrecision, MeanIou
from synthgen.evaluate.significance import difference, pseudo_values
from synthgen.sample import Objects


def verdicts(gain, seed_noise, tracks, frames):
    """Of simulated evaluations, in which each arm finds its own tracks hard."""
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(tracks), frames)

    def scores(accuracy):
        return rng.random(tracks)[groups] < rng.normal(accuracy, seed_noise, (3, 1))

    return [difference(scores(0.6 + gain), scores(0.6), groups).verdict for _ in range(600)]


@pytest.mark.parametrize(
    ("seed_noise", "tracks", "frames"), [(0.05, 3000, 1), (0, 200, 1), (0, 30, 30), (0, 4, 1), (0.03, 300, 1)]
)
def test_equal_arms_get_a_verdict_about_one_time_in_twenty_at_most(seed_noise, tracks, frames):
    assert verdicts(0, seed_noise, tracks, frames).count("noise") > 0.93 * 600


@pytest.mark.parametrize(("gain", "verdict"), [(0.06, "helps"), (-0.06, "hurts")])
def test_a_real_difference_is_found(gain, verdict):
    assert verdicts(gain, 0.005, 3000, 1).count(verdict) > 0.9 * 600


def test_frechet_distance_agrees_with_the_matrix_root():
    rng = np.random.default_rng(0)
    one, other = rng.normal(size=(80, 6)), rng.normal(1, 2, (50, 6)) @ rng.normal(size=(6, 6))
    a, b = np.cov(one.T), np.cov(other.T)
    expected = np.square(one.mean(0) - other.mean(0)).sum() + np.trace(a + b - 2 * sqrtm(a @ b).real)
    assert frechet_distance(one, other) == pytest.approx(expected)
    assert frechet_distance(one[:3], one[:3]) == pytest.approx(0, abs=1e-9)


def test_kernel_distance_is_unbiased_for_few_samples():
    rng = np.random.default_rng(0)
    same, shifted = (
        [kernel_distance(*rng.normal([[[0]], [[by]]], 1, (2, 10, 8))) for _ in range(500)] for by in (0, 1)
    )
    assert abs(np.mean(same)) < 0.05
    assert np.mean(shifted) > 3


def test_one_image_a_class_has_no_diversity():
    assert spread_within_classes(np.eye(2).repeat(5, axis=0), np.array(["a", "b"]).repeat(5)) == 0


def test_pseudo_values_of_a_mean_are_the_groups_own_means():
    values, groups = np.array([1.0, 3, 4, 8, 0, 2]), np.array([0, 0, 1, 2, 2, 2])
    assert pseudo_values(lambda kept: values[kept].mean(), groups) == pytest.approx([2, 2, 4, *[10 / 3] * 3])


def test_equal_segmenters_get_a_verdict_about_one_time_in_twenty_at_most():
    rng, rows = np.random.default_rng(0), np.arange(12)
    metric, true = MeanIou("abc", None), rng.integers(1, 1000, (12, 3))

    def by_image():
        both = true * rng.uniform(0.3, 0.9, true.shape)
        return np.stack([metric.measure(np.stack([both, true, true], 1), rows, rows).by_image] * 2)

    assert [difference(by_image(), by_image(), rows).verdict for _ in range(300)].count("noise") > 0.92 * 300


def test_average_precision_of_a_worked_case_in_which_a_crowd_excuses_a_box():
    def objects(boxes, crowd):
        return Objects(np.array(boxes, np.float32), np.zeros(len(boxes), np.int64), {"crowd": crowd})

    truth = [objects([[0, 0, 10, 10]], [False]), objects([[0, 0, 10, 10], [50, 50, 90, 90]], [False, True])]
    first = [[0, 0, 10, 10, 0.9, 0], [20, 20, 30, 30, 0.8, 0]]
    second = [[60, 60, 70, 70, 0.95, 0], [0, 0, 10, 7.2, 0.7, 0]]  # IoU 0.72 passes five of ten thresholds
    metric, rows = AveragePrecision(["sign", "unseen"], SimpleNamespace(objects=truth)), np.arange(2)
    found = metric.measure(np.array([first, second]), rows, rows)
    loose, strict = (51 + 50 * 2 / 3) / 101, 51 / 101
    assert found.also["AP50"] == pytest.approx(loose)
    assert found.by_image.mean() == pytest.approx((loose + strict) / 2)
    assert list(found.by_class) == [0]
