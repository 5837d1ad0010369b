"""One model behind an OpenAI-compatible address, and what its failures mean."""

import os
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from nli_core.errors import L1LensError, Option
from nli_core.importing.answers import CUT_OFF, NO_ANSWER, REJECTED
from nli_core.ownership import is_loopback

KEY = "OPENAI_API_KEY"
_RETRIES = 8
_ABOUT_THE_ESSAY = re.compile(r"(?i)context|too long|content.?(filter|policy|management)")


@dataclass(frozen=True)
class Reply:
    """What came back. `failure` is set where the server says that it holds no full answer."""

    text: str
    failure: str | None = None
    served_by: str = ""


def public_address(base_url: str) -> str:
    """The address as it may be printed and stored."""
    try:
        parts = urlsplit(base_url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or parts.username or parts.query:
        raise L1LensError(
            "Give ",
            Option("base_url"),
            " as a plain address, such as http://localhost:11434/v1. A key belongs in the "
            f"environment, as {KEY}.",
        )
    return base_url.rstrip("/").removesuffix("/chat/completions")


class Chat:
    """`defaults` are sent unless the server says that it does not know them; `settings` always."""

    def __init__(
        self, address: str, model: str, defaults: dict[str, Any], settings: dict[str, Any]
    ) -> None:
        try:
            import openai
        except ImportError as error:
            raise L1LensError(
                "Asking a language model needs the `ask` extra: run `pip install openai`."
            ) from error
        self.address, self.model, self.sent = address, model, defaults | settings
        self._optional = defaults.keys() - settings.keys()
        self._key = os.environ.get(KEY, "").strip()
        self._reached = self._answered = False
        # Neither a redirect nor a proxy may take essays somewhere that the user did not name.
        local = is_loopback(urlsplit(address).hostname or "")
        http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not local)
        self._client = openai.OpenAI(
            base_url=address, api_key=self._key or "none", http_client=http
        )

    def ask(self, message: str) -> Reply:
        """The reply to one message. Ask once before asking from several threads."""
        import openai

        client = self._client.with_options(max_retries=_RETRIES if self._reached else 0)
        messages: Any = [{"role": "user", "content": message}]
        try:
            done = client.chat.completions.create(
                model=self.model, messages=messages, extra_body=self.sent
            )
            choice = done.choices[0]
            text, refusal = choice.message.content, getattr(choice.message, "refusal", None)
        except openai.APIStatusError as error:
            return self._failed(error, message)
        except openai.APIConnectionError as error:
            raise L1LensError(
                f"{self.address} did not answer ({self._safe(error.__cause__ or error)}). "
                "Check that the server is running, and check ",
                Option("base_url"),
                ".",
            ) from None
        except (AttributeError, LookupError, TypeError, ValueError, openai.OpenAIError):
            raise self._no_such_service("answered, but not with a chat completion") from None
        self._reached = self._answered = True
        refused = refusal or choice.finish_reason == "content_filter"
        failure = NO_ANSWER if refused else CUT_OFF if choice.finish_reason == "length" else None
        return Reply(self._safe(refusal or text or ""), failure, str(done.model or ""))

    def _failed(self, error: Any, message: str) -> Reply:
        status, body = error.status_code, error.body
        said = self._safe(body.get("message", body) if isinstance(body, dict) else body)[:300]
        if status in (401, 403):  # The server's own words may quote a part of the key.
            cause = f"does not accept the key in {KEY}" if self._key else "needs a key"
            raise L1LensError(
                f"{self.address} {cause} (status {status}). Set {KEY} to a valid one."
            )
        if status in (400, 413, 422):
            unknown = [one for one in self._optional if one in said]
            unknown += ["response_format"] * ("schema" in said)
            if not self._answered and (unknown := [one for one in unknown if one in self.sent]):
                del self.sent[unknown[0]]
                return self.ask(message)
            if self._answered or _ABOUT_THE_ESSAY.search(said):
                return Reply(said, REJECTED)
        if status == 429 or status >= 500:
            if not self._reached and error.code != "insufficient_quota":
                self._reached = True
                return self.ask(message)
            raise L1LensError(
                f"{self.address} keeps answering with status {status}: {said}. Try again later, "
                "or lower ",
                Option("parallel"),
                ".",
            )
        if "model" in said.lower():
            raise L1LensError(
                f"{self.address} refuses the request for the model “{self.model}”: {said}. Check ",
                Option("model"),
                ".",
            )
        raise self._no_such_service(f"answered with status {status} ({said})")

    def _no_such_service(self, what: str) -> L1LensError:
        return L1LensError(
            f"{self.address}/chat/completions {what}. Check ",
            Option("base_url"),
            ", which usually ends in /v1.",
        )

    def _safe(self, said: object) -> str:
        text = str(said).encode("utf-8", "replace").decode()
        # A short key, such as the “x” that local servers are given, is a part of ordinary words.
        return text.replace(self._key, "[key]") if len(self._key) > 7 else text
