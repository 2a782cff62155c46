"""The `[sources]` table: where each service is, and the user's keys."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, Field, HttpUrl, SecretStr

from citewalk.core.settings import Section


def _address(value: str) -> str:
    try:
        url = HttpUrl(value.strip())
    except ValueError:
        raise ValueError("it must be an address that starts with http:// or https://") from None
    if url.query or url.fragment:
        raise ValueError("a base address has no ? or # part")
    return str(url).rstrip("/")


def _key(value: SecretStr) -> SecretStr:
    key = value.get_secret_value().strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise ValueError("a key has no spaces or special characters inside, so copy it again")
    return SecretStr(key)


def _key_field(description: str, *variables: str) -> Any:
    return Field(
        SecretStr(""),
        description=f"{description} Also read from {' or '.join(variables)}.",
        validation_alias=AliasChoices(f"CITEWALK_{variables[0]}", *variables),
    )


Address = Annotated[str, AfterValidator(_address)]
Key = Annotated[SecretStr, AfterValidator(_key)]


class SourceSettings(Section):
    openalex_api_key: Key = _key_field("Gives ten times the daily credits.", "OPENALEX_API_KEY")
    ncbi_api_key: Key = _key_field("Lets PubMed answer three times as fast.", "NCBI_API_KEY")
    semantic_scholar_api_key: Key = _key_field(
        "Adds Semantic Scholar to the default sources.", "SEMANTIC_SCHOLAR_API_KEY", "S2_API_KEY"
    )
    serper_api_key: Key = _key_field("Adds Google to the default sources.", "SERPER_API_KEY")
    email: str = Field("", description="Sent to PubMed alone, which asks for a contact address.")

    arxiv_url: Address = Field("https://export.arxiv.org/api", description="The arXiv API.")
    arxiv_html_url: Address = Field("https://arxiv.org/html", description="arXiv's full texts.")
    ar5iv_url: Address = Field(
        "https://ar5iv.labs.arxiv.org/html", description="ar5iv's full texts of arXiv papers."
    )
    openalex_url: Address = Field("https://api.openalex.org", description="The OpenAlex API.")
    europepmc_url: Address = Field(
        "https://www.ebi.ac.uk/europepmc/webservices/rest", description="The Europe PMC API."
    )
    pubmed_url: Address = Field(
        "https://eutils.ncbi.nlm.nih.gov/entrez/eutils", description="NCBI's E-utilities."
    )
    semantic_scholar_url: Address = Field(
        "https://api.semanticscholar.org/graph/v1", description="The Semantic Scholar API."
    )
    serper_url: Address = Field("https://google.serper.dev", description="The Serper API.")
