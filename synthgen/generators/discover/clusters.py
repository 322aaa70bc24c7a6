"""Styles to domains."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from threadpoolctl import threadpool_limits

from synthgen.errors import InputError
from synthgen.sample import Floats
from synthgen.seeds import rng_for

_CANDIDATES = range(2, 9)
_MOST_CLUSTERED, _MOST_COMPARED = 10_000, 2_000
_DEAD = 1e-4  # a filter that varies less among the images gives only rounding noise
_LEAST_VARIANCE = 1e-4  # or the frames of a standing car would be a domain too tight to admit any other


@dataclass(frozen=True)
class Clustering:
    silhouettes: dict[int, float]  # by the number of domains: from -1 to 1, and higher the better they stand apart
    _live: NDArray[np.bool_]
    _model: Pipeline | None  # None: one domain
    _ids: NDArray[np.int64]

    def assign(self, styles: Floats) -> NDArray[np.int64]:
        """Each image's domain. They are numbered from the largest."""
        if self._model is None:
            return np.zeros(len(styles), np.int64)
        return self._ids[self._model.predict(styles[:, self._live].astype(np.float64))]


@threadpool_limits.wrap(1)  # type: ignore[untyped-decorator]
def cluster(styles: Floats, count: int | None, seed: int, compares: bool) -> Clustering:
    """k-means on the styles' directions, since thin fog and thick fog differ from the average in the same way.

    With a `count`, other counts are tried only if it `compares` them.
    """
    rng = rng_for(seed, "domains")
    styles, state = styles[rng.permutation(len(styles))[:_MOST_CLUSTERED]], int(rng.integers(2**31))
    live = styles.std(0) > _DEAD
    distinct = len(np.unique(styles[:, live], axis=0)) if live.any() else 1
    if count and count > distinct:
        raise InputError(f"{count} domains need as many images that differ, and there are {distinct}. Ask for fewer.")
    if distinct == 1 or count == 1 or (distinct == 2 and not count):
        return Clustering({}, live, None, np.zeros(1, np.int64))
    steps = [StandardScaler(), Normalizer()]
    points = make_pipeline(*steps).fit_transform(styles[:, live].astype(np.float64))
    others = {number for number in _CANDIDATES if number < distinct and (compares or not count)}
    counts = sorted(others | ({count} if count else set()))
    fits = {number: KMeans(number, n_init=10, random_state=state).fit(points) for number in counts}
    silhouettes = {
        number: float(silhouette_score(points, fit.labels_, sample_size=_MOST_COMPARED, random_state=state))
        for number, fit in fits.items()
        if number < distinct
    }
    count = count or max(silhouettes, key=silhouettes.__getitem__)
    # k-means cuts halfway between centres, which hands a broad domain's fringe to a narrow neighbour.
    mixture = GaussianMixture(count, covariance_type="spherical", reg_covar=_LEAST_VARIANCE, random_state=state)
    sizes = np.bincount(
        mixture.set_params(means_init=fits[count].cluster_centers_).fit_predict(points), minlength=count
    )
    ids = np.argsort(np.argsort(-sizes, kind="stable"))
    return Clustering(silhouettes, live, make_pipeline(*steps, mixture), ids)
