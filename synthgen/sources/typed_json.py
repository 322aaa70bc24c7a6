"""JSON files of labels, decoded straight into typed values."""

import codecs
import re
from pathlib import Path
from typing import Annotated, Any

import msgspec

from synthgen.errors import InputError
from synthgen.sources.boxed import FARTHEST
from synthgen.sources.label_files import read_bytes

Real = Annotated[float, msgspec.Meta(gt=-FARTHEST, lt=FARTHEST)]  # and so not "nan"


def read_typed(path: Path | str, kind: Any, what: str, strict: bool = True) -> Any:
    """`what` the file should be, for messages. Unless `strict`, a number may be in quotes."""
    content = read_bytes(path)
    start = len(codecs.BOM_UTF8) * content.startswith(codecs.BOM_UTF8)
    try:
        return msgspec.json.decode(memoryview(content)[start:], type=kind, strict=strict)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: not {what}: {error}.") from None
    except msgspec.DecodeError as error:
        byte = re.search(r" \(byte (\d+)\)", str(error))
        line = content.count(b"\n", 0, start + int(byte[1]) if byte else None) + 1
        raise InputError(f"{path}:{line}: {error}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply to be {what}.") from None
