"""Optional packages: the one way to say that one is missing."""

import shlex
import sys


def not_installed(need: str, requirement: str) -> str:
    """It names the package and not our extra, since the `synthgen` on PyPI is another project."""
    return (
        f"{need} needs a package that is not installed. "
        f"Add it to synthgen's environment, {sys.prefix}: pip install {shlex.quote(requirement)}"
    )
