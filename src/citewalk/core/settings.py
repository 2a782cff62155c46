"""Settings, from `CITEWALK_*` variables first and then `settings.toml` in the home folder."""

import difflib
import os
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import platformdirs
from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from citewalk.core.errors import CitewalkError
from citewalk.core.text import clean, shorten


def home() -> Path:
    """The folder that holds all state: runs, caches, models and settings."""
    chosen = os.environ.get("CITEWALK_HOME")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("citewalk", False)


class Section(BaseSettings):
    """A group of settings: one table of the file, or its top level."""

    model_config = SettingsConfigDict(
        env_prefix="CITEWALK_",
        env_ignore_empty=True,
        extra="forbid",
        frozen=True,
        populate_by_name=True,
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings  # the file's values arrive as arguments


class Settings(Section):
    embedding_model: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2",
        description="The BERT sentence encoder that makes vectors: a hub name or a folder.",
    )
    cross_encoder: str = Field(
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        description="The BERT cross-encoder of the built-in Selector: a hub name or a folder.",
    )
    reader_model: str = Field(
        "deepset/tinyroberta-squad2",
        description="The extractive reader of `ask` without a model: a hub name or a folder.",
    )
    condition_model: str = Field(
        "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
        description="The DeBERTa-v3 model that reads conditions: a hub name or a folder.",
    )
    checker_model: str = Field(
        "google/flan-t5-base",
        description="The Flan-T5 model that checks answers: a hub name or a folder.",
    )
    crawler_policy: Path | None = Field(
        None,
        description="A file from `citewalk train policy`, for the built-in Crawler.",
    )
    models_dir: Path = Field(
        default_factory=lambda: home() / "models",
        description="Where prepared encoders are kept. Default: `models` in the home folder.",
    )
    threads: int = Field(
        0, ge=0, le=1024, description="Cores for the encoders. 0 uses all of them, up to 16."
    )


_SectionT = TypeVar("_SectionT", bound=Section)
_TABLES = ("sources", "language_model", "opensearch")


def load(section: type[_SectionT], table: str = "") -> _SectionT:
    """Read one group of settings, from the file's `[table]` or its top level."""
    path = home() / "settings.toml"
    stored = _read(path)
    if table:
        values = stored.get(table, {})
    else:
        values = {name: value for name, value in stored.items() if name not in _TABLES}
    for name in values.keys() - section.model_fields.keys():
        raise unknown_setting(path, name, [*section.model_fields, *(() if table else _TABLES)])
    try:
        return section(**values)
    except ValidationError as error:
        problem = error.errors()[0]  # its text would repeat the value, which may be a key
        raise CitewalkError(
            f'Setting "{problem["loc"][0]}": {problem["msg"]}. See the environment and {path}.'
        ) from None


def unknown_setting(file: Path, name: str, known: list[str]) -> CitewalkError:
    closest = difflib.get_close_matches(name, known, 1)
    fix = f'Did you mean "{closest[0]}"?' if closest else f"Known: {', '.join(known)}."
    return CitewalkError(f'{file}: unknown setting "{shorten(clean(name), 40)}". {fix}')


def _read(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise CitewalkError(f"{path} is not TOML in UTF-8: {error}.") from None
    for table in _TABLES:
        if not isinstance(stored.get(table, {}), dict):
            raise CitewalkError(f'{path}: "{table}" must be a table, written [{table}].')
    return stored
