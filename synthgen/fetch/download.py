"""Downloading a file of a known checksum, from where an earlier attempt stopped."""

from http import HTTPStatus
from pathlib import Path

import requests
import urllib3

from synthgen.component import Progress
from synthgen.errors import InputError, SynthgenError
from synthgen.files import checksum
from synthgen.wording import without_secrets

_TIMEOUT, _FRUITLESS_ATTEMPTS = 60, 3
_MEGABYTE = 1_000_000


def download(url: str, sha256: str, target: Path, progress: Progress) -> None:
    """`target` may hold the file's beginning, and keeps what has arrived if the connection fails."""
    target.touch()
    if (was_started := target.stat().st_size > 0) and checksum(target) == sha256:
        return
    _complete(url, target, progress)
    if (actual := checksum(target)) != sha256:
        target.unlink()
        if not was_started:
            raise InputError(f"{without_secrets(url)}: its SHA-256 is {actual}, but the recipe expects {sha256}.")
        download(url, sha256, target, progress)  # the beginning may have been another file's


def _complete(url: str, target: Path, progress: Progress) -> None:
    attempts, most = 0, target.stat().st_size
    while True:
        try:
            return _request_rest(url, target, progress)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            size = target.stat().st_size
            attempts, most = 0 if size > most else attempts + 1, max(size, most)
            if attempts == _FRUITLESS_ATTEMPTS:
                raise SynthgenError(
                    f"{without_secrets(url)}: the download failed after {size:,} bytes ({type(error).__name__}). "
                    "Run this again to resume it."
                ) from None


def _request_rest(url: str, target: Path, progress: Progress) -> None:
    start = target.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
        if start and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        if not response.ok:
            kind = InputError if response.status_code < HTTPStatus.INTERNAL_SERVER_ERROR else SynthgenError
            raise kind(f"{without_secrets(url)}: the server answered {response.status_code} {response.reason}.")
        mode = "ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb"
        megabytes, received = (response.raw.length_remaining or 0) // _MEGABYTE, 0
        with target.open(mode) as file, progress("Downloading, in MB", megabytes) as advance:
            # Raw, because some servers label a .tar.gz as gzip-encoded, and the checksum is the packed file's.
            for chunk in response.raw.stream(1 << 16, decode_content=False):
                file.write(chunk)
                advance((received % _MEGABYTE + len(chunk)) // _MEGABYTE)
                received += len(chunk)
