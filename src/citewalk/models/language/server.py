"""A model behind an OpenAI-compatible server: OpenAI, vLLM, llama.cpp, Ollama and their like."""

import asyncio
import os
import re
from dataclasses import dataclass
from typing import Any

import httpx2
import stamina

from citewalk.core.errors import UsageError
from citewalk.core.language_model import Completion, ModelError, Prompt, PromptRefusedError
from citewalk.core.text import clean, shorten
from citewalk.models.language.constraining import GRAMMAR_PARAMETERS, constraint
from citewalk.models.language.metering import CapRefusedError
from citewalk.models.language.replies import read_completion
from citewalk.models.language.settings import LanguageModelSettings

_OPENAI = "https://api.openai.com/v1"
_ATTEMPTS = 4
_LONGEST_WAIT = 60
_THINKING_OFF = {"chat_template_kwargs": {"enable_thinking": False}}
# Tried in turn. With no effort named, a model takes its default, which is higher than these.
_EFFORTS = ("none", "minimal", "low")
_CONTINUE_TURN = {"continue_final_message": True, "add_generation_prompt": False}
# What is sent in place of a refused parameter. The length cap starts as `max_tokens` because
# Ollama ignores the newer name without a word, while those who dislike the older one say so.
_RENAMED = {"max_tokens": "max_completion_tokens"}
_ESSENTIAL = {
    "model",
    "messages",
    "prompt",
    "max_completion_tokens",
    "response_format",
    *_CONTINUE_TURN,
}
_TOO_LONG = re.compile(r"context.(length|size|window)|too long|too large|model.len", re.IGNORECASE)
_CAP = re.compile(r"max_(?:completion_|output_)?tokens")
_TOO_SMALL = re.compile(
    r"limit was reached|below (?:the )?minimum|at least|too (?:small|low)|be (?:>|greater)",
    re.IGNORECASE,
)


@dataclass(slots=True)
class _StatusError(Exception):
    status: int
    message: str
    parameter: str = ""
    code: str = ""
    wait: float | None = None


class ServerModel:
    """A `Backend`. It learns which parameters the server refuses, and does without them."""

    def __init__(self, model: str, settings: LanguageModelSettings) -> None:
        self.name = f"openai:{model}"
        self._model = model
        usual = (os.environ.get("OPENAI_BASE_URL") or _OPENAI).rstrip("/")
        url = _base_url(settings.base_url or usual)
        self._address = str(url.copy_with(userinfo=b"", query=None)).rstrip("/")
        # OpenAI's key must not reach a server that it was not made for.
        self._key = settings.api_key.get_secret_value().strip()
        if self._address == _OPENAI or url == _base_url(usual):
            self._key = self._key or os.environ.get("OPENAI_API_KEY", "").strip()
        if self._address == _OPENAI and not self._key:
            raise UsageError(
                f"{self.name} needs OPENAI_API_KEY, or --base-url for a server of your own."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError("The language model's key holds a stray character. Paste it again.")
        self._client = httpx2.AsyncClient(
            base_url=url,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx2.Timeout(None, connect=10),
            limits=httpx2.Limits(max_connections=settings.concurrency),
            # A proxy from the environment would carry local prompts to another host.
            trust_env=not re.fullmatch(r"localhost|127(\.\d+){3}|::1|0\.0\.0\.0", url.host),
        )
        self.fingerprint = f"{self._address} {model}"
        self._refused: set[str] = set()
        self._patience = settings.reply_seconds
        self._deadlines: set[asyncio.Timeout] = set()

    async def close(self) -> None:
        await self._client.aclose()

    async def complete(self, prompt: Prompt) -> Completion:
        suspects: set[str] = set()
        while True:
            body = self._body(prompt, self._refused | suspects)
            try:
                reply = await self._post("completions" if prompt.raw else "chat/completions", body)
                break
            except _StatusError as error:
                if _is_cap_too_small(error):
                    raise CapRefusedError(
                        f"{self._said(error)} Raise CITEWALK_THINKING_TOKENS."
                    ) from None
                if named := _refused_parameter(error, body):
                    self._refused.add(named)
                elif suspect := _suspected_extension(error, body):
                    suspects.add(suspect)
                else:
                    raise self._explained(error) from None
        self._refused |= suspects
        try:
            return read_completion(reply.json(), prompt)
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
            raise ModelError(
                f"{self._address} sent something other than a completion "
                f"({self._safe(reply.text[:1000], 80)}). Check --base-url."
            ) from None

    def _body(self, prompt: Prompt, refused: set[str]) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._model,
            "max_tokens": prompt.max_tokens,
            "temperature": prompt.temperature,
            **constraint(prompt),
        }
        if prompt.temperature:
            body["top_p"] = prompt.top_p
        if prompt.seed is not None:
            body["seed"] = prompt.seed
        if prompt.stop:
            body["stop"] = list(prompt.stop)
        if prompt.labels and "logprobs" not in refused:
            rivals = 5 if "many rivals" in refused else 20
            body |= (
                {"logprobs": rivals} if prompt.raw else {"logprobs": True, "top_logprobs": rivals}
            )
        if prompt.raw:
            body["prompt"] = "".join(message.text for message in prompt.messages)
        else:
            finished, open_turn = prompt.split()
            body["messages"] = [{"role": each.role, "content": each.text} for each in finished]
            if open_turn:
                text = "".join(piece.text for piece in open_turn)
                body["messages"].append({"role": "assistant", "content": text})
                body |= _CONTINUE_TURN
            body |= _THINKING_OFF
            if efforts := [each for each in _EFFORTS if f"effort {each}" not in refused]:
                body["reasoning_effort"] = efforts[0]
        for name in refused & body.keys():
            value = body.pop(name)
            if name in _RENAMED:
                body[_RENAMED[name]] = value
        return body

    async def _post(self, path: str, body: dict[str, Any]) -> httpx2.Response:
        try:
            async for attempt in stamina.retry_context(
                on=_worth_retrying, attempts=_ATTEMPTS, timeout=None, wait_initial=0.5
            ):
                with attempt:
                    response = await self._awaited(path, body)
                    if not response.is_success:
                        raise self._status_error(response)
        except TimeoutError:
            raise ModelError(
                f"{self._address} took too long to reply. Raise CITEWALK_REPLY_SECONDS, "
                "or lower CITEWALK_CONCURRENCY."
            ) from None
        except httpx2.HTTPError as error:
            raise ModelError(
                f"Can't reach the model server at {self._address} ({type(error).__name__}). "
                "Start it, or check --base-url."
            ) from None
        return response

    async def _awaited(self, path: str, body: dict[str, Any]) -> httpx2.Response:
        """A small server queues the calls, so each of its replies restarts the others' clocks."""
        async with asyncio.timeout(self._patience) as deadline:
            self._deadlines.add(deadline)
            try:
                response = await self._client.post(path, json=body)
            finally:
                self._deadlines.remove(deadline)
        for waiting in self._deadlines:
            if not waiting.expired():
                waiting.reschedule(asyncio.get_running_loop().time() + self._patience)
        return response

    def _status_error(self, response: httpx2.Response) -> _StatusError:
        try:
            found = response.json()
        except (ValueError, RecursionError):
            found = response.reason_phrase if "<html" in response.text[:1000] else response.text
        if isinstance(found, dict):
            found = found.get("error") or found.get("detail") or found
        details = found if isinstance(found, dict) else {}
        wait = response.headers.get("retry-after", "")
        return _StatusError(
            response.status_code,
            self._safe(str(details.get("message") or found), 1000),
            str(details.get("param") or ""),
            str(details.get("code") or ""),
            float(wait) if re.fullmatch(r"\d{1,9}(\.\d+)?", wait) else None,
        )

    def _said(self, error: _StatusError) -> str:
        return f"{self._address} answered {error.status} ({shorten(error.message, 200)})."

    def _explained(self, error: _StatusError) -> ModelError:
        said = self._said(error)
        if error.status in (401, 403):
            return ModelError(f"{said} Set CITEWALK_API_KEY to a key that it accepts.")
        if error.status in (404, 405) or 300 <= error.status < 400:
            return ModelError(f"{said} Check the model's name, and --base-url with its /v1.")
        if error.status in (402, 429):
            return ModelError(f"{said} Check your quota, or lower CITEWALK_CONCURRENCY.")
        if error.status == 413 or _TOO_LONG.search(error.message):
            return PromptRefusedError(f"{said} Give the model a longer context.")
        if error.status < 500:
            return PromptRefusedError(f"{said} Check the model's name and the server's log.")
        return ModelError(f"{said} Try again later, or see the server's log.")

    def _safe(self, text: str, width: int) -> str:
        return shorten(clean(text.replace(self._key, "***") if self._key else text), width)


def _base_url(text: str) -> httpx2.URL:
    """Forgives the usual slips: no /v1, or the whole address of the endpoint."""
    try:
        url = httpx2.URL(text.strip())
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise UsageError("--base-url must be an http(s) address, as in http://localhost:11434/v1.")
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") or "/v1")


def _worth_retrying(error: BaseException) -> bool | float:
    if not isinstance(error, _StatusError):
        # Not a reply that timed out, which was probably paid for and would be as slow again.
        return isinstance(error, httpx2.TransportError)
    if error.code == "insufficient_quota" or (error.wait or 0) > _LONGEST_WAIT:
        return False
    return (error.status in (408, 429) or error.status >= 500) and (error.wait or True)


def _is_cap_too_small(error: _StatusError) -> bool:
    return bool(
        error.status in (400, 422)
        and _CAP.search(f"{error.parameter} {error.message}")
        and _TOO_SMALL.search(error.message)
        and not _TOO_LONG.search(error.message)
    )


def _refused_parameter(error: _StatusError, body: dict[str, Any]) -> str:
    """The parameter that the server blames, if the call can do without it."""
    if error.status not in (400, 403, 422, 501) or _TOO_LONG.search(error.message):
        return ""
    mentioned = [error.parameter] if error.parameter else re.findall(r"\w+", error.message)
    named = next((name for name in mentioned if name in body.keys() - _ESSENTIAL), "")
    if "logprobs" in named:  # some servers only limit how many they list
        return "many rivals" if 20 in (body.get("top_logprobs"), body["logprobs"]) else "logprobs"
    return f"effort {body[named]}" if named == "reasoning_effort" else named


def _suspected_extension(error: _StatusError, body: dict[str, Any]) -> str:
    """After a refusal that names nothing, the next of the switches that not all servers know."""
    grammars = [name for name in GRAMMAR_PARAMETERS if name in body]
    if error.status == 500 and grammars and "grammar" in error.message.lower():
        return grammars[0]
    if error.status not in (400, 422) or _TOO_LONG.search(error.message) or error.parameter in body:
        return ""
    effort = f"effort {body['reasoning_effort']}" if "reasoning_effort" in body else ""
    return next((name for name in (*grammars, *_THINKING_OFF) if name in body), effort)
