"""Every source format and generator type. A new one is a file and a line here, or an entry point of another package."""

import inspect
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from synthgen.component import StreamOptions
from synthgen.errors import InputError
from synthgen.files import checksum, files_under
from synthgen.seeds import digest

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class Kinds(Mapping[str, type[StreamOptions]]):
    """A kind is imported when it is asked for, and entry points are searched only for a name that is not built in."""

    group: str  # of the entry points, and also the package of the built-in kinds
    base: str  # the class that each must extend
    built_in: dict[str, str]

    def __getitem__(self, name: str) -> type[StreamOptions]:
        """Raises an InputError if its package is broken."""
        if name in self.built_in:
            return resolve_name(f"{self.group}.{self.built_in[name]}")
        entry, *rivals = self._installed[name]
        if rivals:
            packages = " and ".join(sorted(map(_package, (entry, *rivals))))
            raise InputError(f"the packages {packages} each provide '{name}'. Uninstall all but one.")
        try:
            return self._checked(entry.load())
        except Exception as error:  # importing runs its code
            raise InputError(
                f"the package {_package(entry)} provides '{name}' as {entry.value}, which cannot be loaded "
                f"({type(error).__name__}: {error}). Upgrade or reinstall it, or tell its authors."
            ) from None

    def __iter__(self) -> Iterator[str]:
        """Those that work, so that a broken package stops only the recipes that use it."""
        yield from self.built_in
        for name in self._installed:
            try:
                self[name]
            except InputError as error:
                _log.warning(f"Left out '{name}': {error}")
            else:
                yield name

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def names(self) -> list[str]:
        """All that a recipe may say, without importing any. The installed ones lead, so a list cut short has them."""
        return [*self._installed, *self.built_in]

    def package_of(self, name: str) -> str | None:
        return None if name in self.built_in else _package(self._installed[name][0])

    @cached_property
    def _installed(self) -> dict[str, list["EntryPoint"]]:
        from importlib.metadata import entry_points

        found: dict[str, list[EntryPoint]] = {}
        for entry in sorted(entry_points(group=self.group), key=lambda entry: entry.name):
            if entry.name in self.built_in:
                _log.warning(f"'{entry.name}' is built in, so the one from the package {_package(entry)} is ignored.")
            else:
                found.setdefault(entry.name, []).append(entry)
        return found

    def _checked(self, kind: type[StreamOptions]) -> type[StreamOptions]:
        base = resolve_name(self.base)
        if not inspect.isclass(kind) or not issubclass(kind, base):
            raise TypeError(f"it should be a subclass of synthgen.extend.{base.__name__}")
        if inspect.isabstract(kind):
            raise TypeError(f"it should define {' and '.join(sorted(kind.__abstractmethods__))}")
        kind.model_rebuild()
        return kind


def _package(entry: "EntryPoint") -> str:
    assert entry.dist is not None
    return entry.dist.name


def release_of(package: str) -> str:
    """A plugin's version, and a digest of its code, since an editable install changes under one version."""
    from importlib.metadata import distribution

    installed, code = distribution(package), list[str]()
    entries = [entry for entry in installed.entry_points if entry.group in (FORMATS.group, GENERATORS.group)]
    for spec in filter(None, map(find_spec, sorted({entry.module.partition(".")[0] for entry in entries}))):
        folders = spec.submodule_search_locations or ()
        files = [Path(folder, file) for folder in folders for file in files_under(folder, {".py"})]
        code += map(checksum, files or filter(None, [spec.origin]))
    return f"{installed.version} (code {digest(code)[:8]})"


_FORMATS = {
    "folders": "folders:Folders",
    "images": "folders:Images",
    "masks": "segmentation.masks:Masks",
    "cityscapes": "segmentation.cityscapes:Cityscapes",
    "camvid": "segmentation.camvid:CamVid",
    "bdd100k": "segmentation.bdd100k:Bdd100k",
    "gta5": "segmentation.cityscapes:Gta5",
    "synthia": "segmentation.synthia:Synthia",
    "kitti_masks": "segmentation.cityscapes:KittiMasks",
    "gtsrb": "signs:Gtsrb",
    "belgiumts": "signs:BelgiumTs",
    "tsrd": "signs:Tsrd",
    "csv": "listed:Csv",
    "webdataset": "shards:WebDataset",
    # A folder that holds several of these four is proposed as the first, since it keeps the most.
    "coco": "objects.formats:Coco",
    "voc": "objects.formats:Voc",
    "kitti": "objects.formats:Kitti",
    "yolo": "objects.formats:Yolo",
}
_GENERATORS = {
    "render_signs": "signs.options:RenderSigns",
    "dcgan": "dcgan.options:Dcgan",
    "crop": "crop:Crop",
    "discover": "discover.options:Discover",
    "hallucinate": "hallucinate.options:Hallucinate",
    "place": "place.options:Place",
    "soil": "soil.options:Soil",
    "weather": "weather.options:Weather",
    "translate": "translate.options:Translate",
    "sensor_faults": "faults.options:SensorFaults",
    "adversarial": "adversarial.options:Adversarial",
}

FORMATS = Kinds("synthgen.sources", "synthgen.sources.base:SourceOptions", _FORMATS)
GENERATORS = Kinds("synthgen.generators", "synthgen.component:StreamOptions", _GENERATORS)

# A recipe's section -> the key that picks a kind there, and the kinds.
SECTIONS = {"sources": ("format", FORMATS), "generators": ("type", GENERATORS)}
