"""What a source or generator declares to the recipe, and what it is given to open its stream."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from synthgen.errors import InputError, nearest
from synthgen.fields import Name
from synthgen.options import Location, Options
from synthgen.sample import Stream, Symmetry

Advance = Callable[[int], None]
Progress = Callable[[str, int], AbstractContextManager[Advance]]  # (title, total) -> a running bar
Fit = Callable[[Path], None]  # writes a model into a folder, which may hold an interrupted fit's checkpoint


def silent(title: str, total: int) -> AbstractContextManager[Advance]:
    """The Progress that shows nothing."""
    return nullcontext(lambda count: None)


@dataclass(frozen=True)
class Context:
    name: str
    seed: int
    classes: tuple[str, ...] | None  # the recipe's, if it lists them
    streams: Mapping[str, Stream]  # its inputs, less any that are off
    device: str
    progress: Progress
    fitted: Callable[[str, Fit], Path]  # (key, fit) -> the model's folder, from the cache where it can be
    training: Mapping[str, Stream] = field(default_factory=dict)  # the train split's side of its inputs, if it has one


class StreamOptions(Options):
    endless: ClassVar[bool] = False
    input_keys: ClassVar[tuple[str, ...]] = ()  # the options that name other streams
    input_labels: ClassVar[frozenset[str]] = frozenset()  # the labels that those must have
    needed_keys: ClassVar[tuple[str, ...]] = ()  # those of input_keys whose streams must not be off
    fitting_keys: ClassVar[tuple[str, ...]] = ()  # those that it only learns from, and so reads the train side of
    uses_torch: ClassVar[bool] = False  # it runs a network, so --device auto looks for a GPU
    needs_png: ClassVar[bool] = False  # JPEG would ruin its samples
    ends_chain: ClassVar[bool] = False  # so would any later generator or augmentation
    essential: ClassVar[str] = ""  # the stream is off if this option is an unset var, or names only streams that are

    @property
    @abstractmethod
    def labels(self) -> frozenset[str]:
        """What its samples have besides the image: any of "label", "mask", "objects" and, with those, "instances".

        A kind whose options have no say in it overrides this with a ClassVar.
        """

    @classmethod
    def named_inputs(cls, options: Mapping[str, object]) -> dict[Location, str]:
        """The streams that these options read, by where they name them."""
        found: dict[Location, str] = {}
        for key in cls.input_keys:
            value = options.get(key)
            if isinstance(value, list | tuple):
                found |= {(key, index): str(name) for index, name in enumerate(value)}
            elif value is not None:
                found[(key,)] = str(value)
        return found

    def located_inputs(self) -> dict[Location, str]:
        return self.named_inputs({f.alias or key: getattr(self, key) for key, f in type(self).model_fields.items()})

    def inputs(self) -> list[str]:
        return list(self.located_inputs().values())

    def paths(self) -> list[Path]:
        """The user's files and folders that it reads."""
        return [value for _, value in self if isinstance(value, Path)]

    @abstractmethod
    def open(self, context: Context) -> Stream: ...


class Credited(Options):
    """Of a stream that reads someone's pictures."""

    is_earlier_dataset: ClassVar[bool] = False  # synthgen may have built them, and then they have credits of their own

    licence: Name | None = None
    """The pictures' licence, such as CC-BY-4.0, for the dataset's card."""
    credit: Name | None = None
    """Who made or labelled them, as they ask to be named, for the dataset's card."""

    def terms(self) -> tuple[str | None, str | None]:
        return self.licence, self.credit


class Flips(Options):
    mirror: dict[Name, Name] = {}  # noqa: RUF012
    """What a class becomes when mirrored left to right: itself, or its twin. Other classes are never mirrored."""
    mirror_vertical: dict[Name, Name] = {}  # noqa: RUF012
    """What a class becomes when flipped from top to bottom."""

    def symmetry(self, classes: Sequence[str], owner: object, known: Sequence[str] = ()) -> Symmetry:
        """Pairs as ids into `classes`. A class that is `known` but was left out cannot be a flip's result."""
        ids = {name: index for index, name in enumerate(classes)}

        def pairs(declared: Mapping[str, str]) -> dict[int, int]:
            twins: dict[str, str] = {}
            for one, other in [*declared.items(), *((b, a) for a, b in declared.items())]:
                if one not in ids and one not in known:
                    raise InputError(f"{owner}: a flip is declared for the unknown class '{one}'. {nearest(one, ids)}")
                if twins.setdefault(one, other) != other:
                    raise InputError(f"{owner}: '{one}' is declared to flip into both '{twins[one]}' and '{other}'.")
            return {ids[one]: ids[other] for one, other in twins.items() if one in ids and other in ids}

        return Symmetry(pairs(self.mirror), pairs(self.mirror_vertical))
