"""Sending a message to a model behind an OpenAI-compatible address, and reading what comes back.

A request ends in one of three ways. The model replies: that is a `Reply`, even if it is a refusal.
The server gives no reply to this message, but may to others: that is a `Failure`. Or no request
can succeed, as with a wrong key or no credit: that raises `L1LensError`.
"""

import os
import re
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlsplit

from nli_core.errors import Advice, L1LensError, Option
from nli_core.system.ownership import is_loopback

KEY = "OPENAI_API_KEY"
_RETRIES = 8
_LONGEST_CAUSE = 300
_FAILED_ENDINGS = ("error", "abort", "insufficient_system_resource")
"""The values of `finish_reason` by which servers say that they broke a reply off."""
_PLAIN_HEADERS = frozenset(
    {"accept", "accept-encoding", "connection", "content-length", "content-type", "host"}
    | {"user-agent"}
)

# Servers disagree on which status means what, so their words are read too.
_ABOUT_CREDIT = re.compile(
    r"(?i)\b(credits?|balance|billing|payment|funds|budget)\b|insufficient.quota|"
    r"(usage|spend\w*) limit"
)
_ABOUT_THE_KEY = re.compile(r"(?i)\bkey\b|api.?key|authenticat|unauthori[sz]ed")
_ABOUT_THE_ESSAY = re.compile(
    r"(?i)context.(length|window|size)|too (long|large|many tokens)|moderat|flagged|safety|"
    r"filtered|guardrail|content.?(filter|policy|management)"
)

FailureKind = Literal["about the essay", "withheld", "server error"]


@dataclass(frozen=True)
class Reply:
    """The model's own words."""

    text: str
    served_by: str
    refused: bool = False
    cut_off: bool = False


@dataclass(frozen=True)
class Failure:
    """Why a message got no reply. One that is `withheld` may have been filtered, unsaid."""

    kind: FailureKind
    cause: str


def checked_address(base_url: str) -> str:
    """The address as it may be printed and stored. Stops if it is unsound or would leak the key."""
    try:
        parts = urlsplit(base_url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or parts.username or parts.query:
        raise L1LensError(
            "Give ",
            Option("base_url"),
            " as a plain address, such as http://localhost:11434/v1. A key belongs in the "
            f"environment, as {KEY}.",
        )
    if parts.scheme == "http" and _key() and not is_loopback(parts.hostname or ""):
        raise L1LensError(
            f"The key in {KEY} would go to {parts.hostname} over plain HTTP, where others can read "
            "it, so nothing was sent. Give ",
            Option("base_url"),
            f" an https:// address, or an SSH tunnel on localhost. If that server needs no key, "
            f"unset {KEY}.",
        )
    return base_url.rstrip("/").removesuffix("/chat/completions")


def _key() -> str:
    return os.environ.get(KEY, "").strip()


class Chat:
    """A model on a server. Each request has `settings`, and the `defaults` that the server knows.

    Until one message has had a reply, send them one at a time: `sent` may still change.
    """

    def __init__(
        self, address: str, model: str, defaults: dict[str, Any], settings: dict[str, Any]
    ) -> None:
        try:
            import openai  # An optional dependency.
        except ImportError as error:
            raise L1LensError(
                "Asking a language model needs the `ask` extra: run `pip install openai`."
            ) from error
        self.address = address
        self.model = model
        self.sent = defaults | settings
        """What each request holds besides the model and the message."""
        self.has_replied = False
        self._openai = openai
        self._settings = settings
        self._key = _key()
        self._is_right_address = False
        # Neither a redirect nor a proxy may take essays somewhere that the user did not name.
        http = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=not is_loopback(urlsplit(address).hostname or ""),
            event_hooks={"request": [self._limit_headers]},
        )
        self._client = openai.OpenAI(
            base_url=address, api_key=self._key or "none", http_client=http
        )

    def _limit_headers(self, request: Any) -> None:
        """Send OpenAI's own settings, such as the organisation's id, to nobody else.

        The client takes them from the environment, whatever the address.
        """
        is_openai = f".{request.url.host}".endswith(".api.openai.com")
        if is_openai and request.url.scheme == "https":
            return
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        request.headers["Authorization"] = f"Bearer {self._key or 'none'}"

    def close(self) -> None:
        """Drop the connections, so that no request that is under way is tried again."""
        self._client.close()

    def ask(self, message: str) -> Reply | Failure:
        """The model's reply to one message, or why the server gave none."""
        retries = _RETRIES if self._is_right_address else 0
        client = self._client.with_options(max_retries=retries)
        request = {"model": self.model, "messages": [{"role": "user", "content": message}]}
        try:
            # As plain JSON, since gateways do not keep to the client's types.
            body: Any = client.post("/chat/completions", body=request | self.sent, cast_to=object)
            return self._read_completion(body)
        except self._openai.APIStatusError as error:
            if self._can_try_again(error):
                return self.ask(message)
            return self._failure(error.status_code, error.body)
        except self._openai.APIConnectionError as error:
            raise L1LensError(
                f"{self.address} did not answer ({self._without_key(error.__cause__ or error)}). "
                "Check that the server is running, and check ",
                Option("base_url"),
                ".",
            ) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            if self.has_replied:
                return Failure("withheld", "status 200, but no reply")
            raise self._wrong_address("answered, but not with a chat completion") from None

    def _read_completion(self, body: dict[str, Any]) -> Reply | Failure:
        """Read a response of status 200, in which gateways also report errors."""
        if body.get("error"):
            return self._failure(200, body["error"])
        choice = body["choices"][0] if body["choices"] else {}
        self._is_right_address = True
        ending = choice.get("finish_reason")
        if choice.get("error") or ending in _FAILED_ENDINGS:
            return self._failure(200, choice.get("error") or "the reply ended in an error")
        if ending == "content_filter":
            return Failure("about the essay", "stopped by the server's content filter")

        message = choice.get("message") or {}
        text = message.get("refusal") or message.get("content") or ""
        if isinstance(text, list):  # Some servers give the reasoning and the reply as parts.
            text = "".join(part["text"] for part in text if part.get("type") == "text")
        if not text.strip() and ending != "length":
            return Failure("withheld", "status 200, but no reply")
        self.has_replied = True
        return Reply(
            self._without_key(text),
            served_by=str(body.get("model") or ""),
            refused=bool(message.get("refusal")),
            cut_off=ending == "length",
        )

    def _can_try_again(self, error: Any) -> bool:
        """Adapt to a server that is busy, or that does not know one of the defaults."""
        status = error.status_code
        if status == 429 or status >= 500:
            if self._is_right_address or error.code == "insufficient_quota":
                return False
            self._is_right_address = True
            return True
        if status in (400, 422) and not self.has_replied:
            said = self._message_in(error.body)
            for name in self.sent.keys() - self._settings.keys():
                if name in said or (name == "response_format" and "schema" in said):
                    del self.sent[name]
                    return True
        return False

    def _failure(self, status: int, error: object) -> Failure:
        """What an error means for one essay. Raises if it would be the same for every essay."""
        said = self._message_in(error)
        cause = said if status == 200 else f"status {status}: {said}"
        code = str(error.get("code")) if isinstance(error, dict) else ""
        words = f"{said} {code}"
        if status == 200 and code.isdecimal() and code.startswith("4"):
            status = int(code)

        is_busy = status == 429 or status >= 500
        if status == 402 or code == "insufficient_quota":
            raise self._no_credit(cause)
        if is_busy:
            raise L1LensError(
                f"{self.address} keeps answering with {cause}. Try again later, or lower ",
                Option("parallel"),
                ".",
            )
        if _ABOUT_CREDIT.search(words):
            raise self._no_credit(cause)
        if status == 401 or (status in (400, 403) and _ABOUT_THE_KEY.search(words)):
            # The server's own words may quote a part of the key.
            problem = f"does not accept the key in {KEY}" if self._key else "needs a key"
            raise L1LensError(
                f"{self.address} {problem} (status {status}). Set {KEY} to a valid one."
            )
        if status == 413 or _ABOUT_THE_ESSAY.search(words):
            return Failure("about the essay", cause)
        if any(name in said for name in self._settings):
            raise L1LensError(
                f"{self.address} refuses one of your settings ({cause}). Change ",
                Advice("--setting.", python="settings."),
            )
        if status != 200 and "model" in said.lower() and not self.has_replied:
            raise L1LensError(
                f"{self.address} refuses the request for the model “{self.model}”: {said}. Check ",
                Option("model"),
                ".",
            )
        if status == 403:
            return Failure("withheld", cause)
        if status in (200, 400, 422) or self.has_replied:
            return Failure("server error", cause)
        raise self._wrong_address(f"answered with status {status} ({said})")

    def _message_in(self, error: object) -> str:
        if isinstance(error, dict):
            error = error.get("message", error)
        return self._without_key(error)[:_LONGEST_CAUSE].rstrip(". ")

    def _no_credit(self, cause: str) -> L1LensError:
        return L1LensError(
            f"{self.address} takes no more requests ({cause}). Add credit, or raise your limit."
        )

    def _wrong_address(self, what_happened: str) -> L1LensError:
        return L1LensError(
            f"{self.address}/chat/completions {what_happened}. Check ",
            Option("base_url"),
            ", which usually ends in /v1.",
        )

    def _without_key(self, said: object) -> str:
        text = str(said).encode("utf-8", "replace").decode()
        # A short key, such as the “x” that local servers are given, is a part of ordinary words.
        return text.replace(self._key, "[key]") if len(self._key) > 7 else text
