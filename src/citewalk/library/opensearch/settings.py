"""The `[opensearch]` table of the settings."""

from pydantic import Field, FilePath, SecretStr
from pydantic_settings import SettingsConfigDict

from citewalk.core.settings import Section


class ClusterSettings(Section):
    model_config = SettingsConfigDict(env_prefix="CITEWALK_OPENSEARCH_")

    user: str = Field("", description="For HTTP basic authentication.")
    password: SecretStr = Field(SecretStr(""), description="That user's password.")
    ca_file: FilePath | None = Field(None, description="The authority of a private certificate.")
    client_certificate: FilePath | None = Field(
        None, description="A PEM file with a certificate and its key, for a server that asks."
    )
    shards: int = Field(1, ge=1, le=1024, description="Of a new library.")
    patience_seconds: float = Field(
        30, gt=0, description="How long to keep trying while nodes are down or busy."
    )
