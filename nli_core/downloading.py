"""Downloading a published file whose checksum is known."""

import errno
import logging
from pathlib import Path

from nli_core.errors import Advice, L1LensError
from nli_core.progress import Progress

STALL_SECONDS = 30.0
_RETRIES = 2
_WORTH_ANOTHER_TRY = (408, 429)


def download(
    what: str,
    url: str,
    sha256: str,
    folder: Path,
    by_hand: str,
    progress: Progress,
    timeout: float = STALL_SECONDS,
) -> Path:
    """Save the file at `url` in `folder`, whole or not at all, trying three times.

    `what` names it for the user, and `by_hand` says what to do instead. `timeout` is on each wait
    for more, so a slow connection may take as long as it needs.
    """
    import pooch
    import requests

    def failure(cause: str, remedy: str = "Try again later") -> L1LensError:
        problem = f"{what[0].upper()}{what[1:]} could not be downloaded: {cause}. "
        return L1LensError(problem, remedy, ", or ", by_hand)

    def stream(address: str, into: str, _: object) -> None:
        """Pooch tries again after any error of requests, but after none of ours."""
        try:
            response = requests.get(address, stream=True, timeout=timeout)
        except requests.exceptions.SSLError as error:
            if "CERTIFICATE_VERIFY_FAILED" not in str(error):
                raise
            raise failure(
                "the server's certificate could not be verified",
                "Check this machine's clock. If your network inspects secure connections, name "
                "its certificate's file in REQUESTS_CA_BUNDLE",
            ) from error
        with response, Path(into).open("wb") as file:
            if 400 <= response.status_code < 500 and response.status_code not in _WORTH_ANOTHER_TRY:
                raise failure(f"the server answered with status {response.status_code}")
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            for chunk in response.iter_content(2**16):
                file.write(chunk)
                progress(f"Downloading {what}", file.tell(), max(size, file.tell()))

    pooch.get_logger().setLevel(logging.ERROR)
    base, _, name = url.rpartition("/")
    source = pooch.Pooch(folder, f"{base}/", {name: sha256}, retry_if_failed=_RETRIES)
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        return Path(source.fetch(name, downloader=stream))
    except requests.RequestException as error:
        cause = "the server could not be reached, or stopped answering"
        if error.response is not None:
            cause = f"the server answered with status {error.response.status_code}"
        raise failure(cause) from error
    except ValueError as error:
        raise failure("what came does not have the expected checksum") from error
    except OSError as error:
        raise unwritable(what, folder, error) from error


def unwritable(what: str, folder: Path, error: OSError) -> L1LensError:
    """The error for a cache that cannot take a download."""
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    return L1LensError(
        f"{folder} cannot take {what}: {error.strerror or error}. "
        f"{'Free some space' if is_full else 'Make that folder writable'}",
        Advice(", or name another folder in L1LENS_CACHE.", "."),
    )
