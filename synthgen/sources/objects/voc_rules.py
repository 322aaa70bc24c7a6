"""What reading and writing Pascal VOC agree on."""

from synthgen.sample import IGNORE

IN_ORDER = "VOC, one-based"  # the <database> of an export, in whose masks k surely marks the k-th object


def _channel(number: int) -> int:
    """The devkit deals an id's bits to red, green and blue in turn, from the highest bit down."""
    return sum((number >> 3 * step & 1) << (7 - step) for step in range(3))


PALETTE = [(_channel(number), _channel(number >> 1), _channel(number >> 2)) for number in range(256)]
VOID_COLOUR = PALETTE[IGNORE]
