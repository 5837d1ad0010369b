"""Download a public corpus or a parser, check its checksum, and explain a failure.

`pooch` and `requests` are imported where they are used, because most programs download nothing
and should not wait for them to load.
"""

import errno
import logging
from dataclasses import dataclass
from pathlib import Path

from nli_core.errors import Advice, L1LensError
from nli_core.system.progress import Progress

STALL_SECONDS = 30.0
"""How long to wait for a server that sends nothing."""

_RETRIES = 2
_TEMPORARY_REFUSALS = (408, 429)  # "Request Timeout" and "Too Many Requests".
_CHUNK_BYTES = 2**16


def download(
    what: str,
    url: str,
    sha256: str,
    folder: Path,
    by_hand: str,
    progress: Progress,
    timeout: float = STALL_SECONDS,
) -> Path:
    """Save the file at `url` in `folder`, whole or not at all. It tries up to three times.

    Parameters
    ----------
    what : str
        What messages call the file, such as "the corpus kupa-keys".
    url : str
        Its address. The last part becomes the name of the saved file.
    sha256 : str
        The checksum that the file must have.
    folder : Path
        Where to save it. The folder is made if need be.
    by_hand : str
        How to get the file without this download. It ends the message of a failure, after "or".
    progress : callable
        Is told how many bytes have arrived.
    timeout : float
        The most seconds to wait for the next bytes. A slow connection may take as long as it needs.

    Returns
    -------
    Path
        The saved file.

    Raises
    ------
    L1LensError
        If the server fails or refuses, the checksum is wrong, or the folder cannot be written.
    """
    import pooch
    import requests

    downloader = _Downloader(what, by_hand, progress, timeout)
    pooch.get_logger().setLevel(logging.ERROR)
    base_url, _, file_name = url.rpartition("/")
    source = pooch.Pooch(folder, f"{base_url}/", {file_name: sha256}, retry_if_failed=_RETRIES)
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        return Path(source.fetch(file_name, downloader=downloader.try_once))
    except requests.RequestException as error:
        if error.response is None:
            cause = "the server could not be reached, or stopped answering"
        else:
            cause = f"the server answered with status {error.response.status_code}"
        raise downloader.failure(cause) from error
    except ValueError as error:
        raise downloader.failure("what came does not have the expected checksum") from error
    except OSError as error:
        raise unwritable_folder_error(what, folder, error) from error


@dataclass(frozen=True)
class _Downloader:
    """Fetches the bytes for pooch. The fields are the parameters of `download`."""

    what: str
    by_hand: str
    progress: Progress
    timeout: float

    def try_once(self, url: str, destination: str, _pooch: object) -> None:
        """Write what `url` serves to `destination`.

        Pooch tries again after an error of `requests`, but not after an `L1LensError`. So that is
        raised where another try would not help.
        """
        import requests

        try:
            response = requests.get(url, stream=True, timeout=self.timeout)
        except requests.exceptions.SSLError as error:
            if "CERTIFICATE_VERIFY_FAILED" not in str(error):
                raise
            raise self.failure(
                "the server's certificate could not be verified",
                "Check this machine's clock. If your network inspects secure connections, name "
                "its certificate's file in REQUESTS_CA_BUNDLE",
            ) from error
        with response, Path(destination).open("wb") as file:
            status = response.status_code
            if 400 <= status < 500 and status not in _TEMPORARY_REFUSALS:
                raise self.failure(f"the server answered with status {status}")
            response.raise_for_status()
            announced_bytes = int(response.headers.get("Content-Length", 0))
            for chunk in response.iter_content(_CHUNK_BYTES):
                file.write(chunk)
                written = file.tell()
                self.progress(f"Downloading {self.what}", written, max(announced_bytes, written))

    def failure(self, cause: str, remedy: str = "Try again later") -> L1LensError:
        """Return the error that says why the download failed, and what to do."""
        subject = self.what[0].upper() + self.what[1:]
        problem = f"{subject} could not be downloaded: {cause}. "
        return L1LensError(problem, remedy, ", or ", self.by_hand)


def unwritable_folder_error(what: str, folder: Path, error: OSError) -> L1LensError:
    """Return the error for a cache folder that is too full for a download, or is read-only."""
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    remedy = "Free some space" if is_full else "Make that folder writable"
    return L1LensError(
        f"{folder} cannot take {what}: {error.strerror or error}. {remedy}",
        Advice(command=", or name another folder in L1LENS_CACHE.", page="."),
    )
