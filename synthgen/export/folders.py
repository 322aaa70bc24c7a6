"""--to folders: <split>/<class>/<image>."""

from collections.abc import Iterator
from functools import cached_property

from synthgen.export.names import folder_names
from synthgen.export.samples import CLASS, Labelled
from synthgen.export.writer import Writer, lines


class Folders(Writer):
    needs = (CLASS,)

    @cached_property
    def _names(self) -> list[str]:
        return folder_names(self.classes)

    def write(self, split: str, samples: Iterator[Labelled]) -> None:
        # Readers number the folders that they find, so one that is missing would shift the ids in this split alone.
        for name in self._names:
            self.draft.folder(f"{split}/{name}")
        shown = set()
        for sample in samples:
            shown.add(sample.label)
            self.draft.write(f"{split}/{self._names[sample.label]}/{sample.file}", sample.image)
        if empty := len(self.classes) - len(shown):
            self.notes.append(
                f"{split} has no images of {empty} of the classes. Their empty folders keep the ids the same in every "
                "split: give ImageFolder allow_empty=True."
            )

    def finish(self) -> None:
        self.draft.write("classes.txt", lines(self._names))
        self.note_renamed(self._names)
        if self._names != sorted(self._names):
            self.notes.append("ImageFolder numbers classes alphabetically, not as the dataset and classes.txt do.")
