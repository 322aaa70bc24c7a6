"""Running the user's git."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from synthgen.errors import SynthgenError
from synthgen.wording import without_secrets


@dataclass(frozen=True)
class Git:
    folder: Path
    environment: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, *arguments: str, given: str | None = None) -> str:
        """What it printed, less the last line end."""
        done = self.attempt(*arguments, given=given)
        if done.returncode:
            raise SynthgenError(f"git {arguments[0]} failed: {without_secrets((done.stderr or done.stdout).strip())}")
        return done.stdout.removesuffix("\n")

    def answer(self, *arguments: str) -> str | None:
        """For a question to which git says no by failing."""
        done = self.attempt(*arguments)
        return None if done.returncode else done.stdout.removesuffix("\n")

    def attempt(self, *arguments: str, given: str | None = None) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                ["git", *arguments],
                cwd=self.folder,
                env={**os.environ, **self.environment},
                input=given,
                capture_output=True,
                encoding="utf-8",
                errors="surrogateescape",
                check=False,
            )
        except FileNotFoundError:
            raise SynthgenError("This command needs git. Install it, then run this again.") from None

    def commit_of(self, revision: str) -> str | None:
        return self.answer("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def committed_text(self, path: str) -> str | None:
        """The file at HEAD, by its path from this folder."""
        text = self.answer("cat-file", "blob", f"HEAD:./{path}")
        return None if text is None else text + "\n"


def literal(*paths: str) -> list[str]:
    """As the end of a command, where a [ or * in a name matches only itself."""
    return ["--", *(f":(literal){path}" for path in paths)]
