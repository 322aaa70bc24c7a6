"""The faults of Kim and Ghosh, "On Single Source Robustness in Deep Fusion Models". Labels stay as they are."""

from dataclasses import replace

import numpy as np

from synthgen.component import Context
from synthgen.errors import InputError
from synthgen.generators.derived import DerivedStream
from synthgen.generators.faults.beams import beams_of
from synthgen.generators.faults.options import CLEAN, NO_FAULT, VARIANTS, SensorFaults
from synthgen.sample import Floats, Pixels, Sample

VERSION = 1
SIGMA_A_LEVEL = 0.15  # times tau
PIXEL_TAU, POINT_TAU = 255, 0.2  # the second in metres


class FaultyFrames(DerivedStream):
    def __init__(self, options: SensorFaults, context: Context) -> None:
        wanted = [variant for variant in VARIANTS if variant in options.variants]
        self._cases = [(NO_FAULT, CLEAN)] * (CLEAN in wanted)
        self._cases += [(fault, kind) for fault in dict.fromkeys(options.faults) for kind in wanted if kind != CLEAN]
        self._sigma, self._keep_every = SIGMA_A_LEVEL * options.level, options.keep_every
        super().__init__(options, context, VERSION, variants=len(self._cases))

    def change(self, sample: Sample, variant: int, rng: np.random.Generator) -> Sample:
        fault, kind = self._cases[variant]
        assert sample.lidar is not None
        image, points = sample.image, sample.lidar.points
        if kind in ("ssn_camera", "asn"):
            image = self._noisy_image(image, rng) if fault == "gaussian" else self._fewer_rows(image)
        if kind in ("ssn_lidar", "asn"):
            points = self._noisy_points(points, rng) if fault == "gaussian" else self._fewer_beams(points, sample)
        lidar = replace(sample.lidar, points=points)
        return replace(sample, image=image, lidar=lidar, provenance={"fault": fault, "fault_variant": kind})

    def _noisy_image(self, image: Pixels, rng: np.random.Generator) -> Pixels:
        noisy = rng.standard_normal(image.shape, np.float32)
        noisy *= self._sigma * PIXEL_TAU
        noisy += image
        return np.rint(noisy.clip(0, 255, out=noisy), out=noisy).astype(np.uint8)

    def _fewer_rows(self, image: Pixels) -> Pixels:
        kept = np.zeros_like(image)
        kept[:: self._keep_every] = image[:: self._keep_every]
        return kept

    def _noisy_points(self, points: Floats, rng: np.random.Generator) -> Floats:
        noisy = points.copy()
        noisy[:, :3] += self._sigma * POINT_TAU * rng.standard_normal((len(points), 3), np.float32)
        return noisy

    def _fewer_beams(self, points: Floats, sample: Sample) -> Floats:
        if (beams := beams_of(points)) is None:
            raise InputError(
                f"generators.{self.name}: the scan of {sample.provenance.get('source')} is not stored beam by beam, "
                "as KITTI's are, so its beams cannot be told apart. Use the original scans, or 'faults: [gaussian]'."
            )
        return points[beams % self._keep_every == 0]
