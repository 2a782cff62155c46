"""The `[language_model]` table of the settings."""

from typing import Literal

from pydantic import Field, SecretStr

from citewalk.core.settings import Section


class LanguageModelSettings(Section):
    base_url: str = Field(
        "",
        description="The OpenAI-compatible server of `openai:` models. Default: OPENAI_BASE_URL, "
        "or else OpenAI's.",
    )
    api_key: SecretStr = Field(
        SecretStr(""),
        description="That server's key. OPENAI_API_KEY is used for OpenAI and OPENAI_BASE_URL.",
    )
    max_tokens: int = Field(
        1_000_000,
        ge=1,
        description="The most tokens, read and written, that one command or call may use.",
    )
    thinking_tokens: int = Field(
        4096, ge=0, description="Extra room in each reply for a model that can't stop thinking."
    )
    concurrency: int = Field(
        8, ge=1, le=1024, description="Calls at once to a server, or the batch of a local model."
    )
    reply_seconds: float = Field(
        300, gt=0, description="How long to wait while a server finishes no reply at all."
    )
    constrain: bool = Field(
        True, description="Have a server hold the model's replies to a grammar or a schema."
    )
    device: str = Field(
        "auto", description="Where a local model runs: `auto`, `cpu`, `cuda`, `cuda:1` or `mps`."
    )
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = Field(
        "auto",
        description="A local model's precision. `auto` is float32 on a CPU, else the checkpoint's.",
    )
    searches_per_question: int = Field(
        2, ge=1, le=20, description="How often a model may search before it must answer."
    )
    papers_per_search: int = Field(
        3, ge=1, le=50, description="How many papers a model reads from each of those searches."
    )
