"""--to masks: <split>/images/ and <split>/masks/."""

from collections.abc import Iterator

from synthgen.export.names import line_names
from synthgen.export.samples import MASK, Labelled
from synthgen.export.writer import Writer, lines


class Masks(Writer):
    needs = (MASK,)

    def write(self, split: str, samples: Iterator[Labelled]) -> None:
        for sample in samples:
            self.draft.write(f"{split}/images/{sample.file}", sample.image)
            self.draft.write(f"{split}/masks/{sample.key}.png", sample.mask_png())

    def finish(self) -> None:
        self.draft.write("classes.txt", lines(names := line_names(self.classes)))
        self.note_renamed(names)
        self.notes.append("A mask's pixel is a line of classes.txt, counted from 0, or 255 for ignore.")
