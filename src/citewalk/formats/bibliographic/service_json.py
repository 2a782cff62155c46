"""The JSON that OpenAlex, Lens and ClinicalTrials.gov export, which has their tables' fields."""

from collections.abc import Iterator
from typing import Any

from citewalk.formats.bibliographic.columns import record_of
from citewalk.formats.io.rows import Row
from citewalk.formats.records import Origin, Record

# Each heading's path. A list on the way gives several values.
_OPENALEX = {
    "id": "id",
    "title": "display_name",
    "titles": "title",
    "abstract": "abstract",
    "authors": "authorships.author.display_name",
    "year": "publication_year",
    "date": "publication_date",
    "doi": "doi",
    "pmid": "ids.pmid",
    "pmcid": "ids.pmcid",
    "venue": "primary_location.source.display_name",
    "url": "primary_location.landing_page_url",
    **{
        part.replace("_", ""): f"biblio.{part}"
        for part in ("volume", "issue", "first_page", "last_page")
    },
    "keywords": "keywords.display_name",
    "language": "language",
    "type": "type",
    "retracted": "is_retracted",
    "references": "referenced_works",
}
_LENS = {
    **{
        key.replace("_", ""): key
        for key in (
            "lens_id",
            "title",
            "abstract",
            "year_published",
            "date_published",
            "volume",
            "issue",
            "start_page",
            "end_page",
            "keywords",
            "publication_type",
        )
    },
    "venue": "source.title",
    "language": "languages",
    "references": "references.lens_id",
}
_TRIALS = {
    "nctid": "protocolsection.identificationModule.nctId",
    "title": "protocolsection.identificationModule.briefTitle",
    "abstract": "protocolsection.descriptionModule.briefSummary",
    "date": "protocolsection.statusModule.studyFirstPostDateStruct.date",
    "startdate": "protocolsection.statusModule.startDateStruct.date",
    "conditions": "protocolsection.conditionsModule.conditions",
    "keywords": "protocolsection.conditionsModule.keywords",
}


def record_from_service(origin: Origin, item: dict[str, Any]) -> Record | None:
    """None for an object of another kind. `item` has its keys in lower case."""
    if "protocolsection" in item:
        format, cells = "ClinicalTrials.gov", _cells(item, _TRIALS)
        cited = _values(item, ["protocolsection", "referencesModule", "references", "pmid"])
        cells["references"] = "; ".join(f"PMID: {pmid}" for pmid in cited)
    elif "lens_id" in item:
        format, cells = "Lens", _cells(item, _LENS)
        names = (
            _cells(author, {"last": "last_name", "first": "first_name", "group": "collective_name"})
            for author in _objects(item, "authors")
        )
        cells["authors"] = "".join(", ".join(filter(None, name.values())) + ";" for name in names)
        for id in _objects(item, "external_ids"):
            if id.get("type") in ("doi", "pmid", "pmcid"):
                cells[id["type"]] = str(id.get("value", ""))
    elif {"authorships", "referenced_works", "abstract_inverted_index"} & item.keys():
        format, cells = "OpenAlex", _cells(item, _OPENALEX)
        cells["abstract"] = cells["abstract"] or _uninverted(item.get("abstract_inverted_index"))
    else:
        return None
    return record_of(Row(origin._replace(format=format), cells))


def _cells(item: dict[str, Any], paths: dict[str, str]) -> dict[str, str]:
    return {name: "; ".join(_values(item, path.split("."))) for name, path in paths.items()}


def _values(value: Any, path: list[str]) -> Iterator[str]:
    for each in value if isinstance(value, list) else [value]:
        if path and isinstance(each, dict):
            yield from _values(each.get(path[0]), path[1:])
        elif not path and isinstance(each, str | int):
            yield str(each)


def _objects(item: dict[str, Any], key: str) -> list[dict[str, Any]]:
    listed = item.get(key)
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def _uninverted(index: Any) -> str:
    """OpenAlex gives each word's places."""
    words = index.items() if isinstance(index, dict) else ()
    placed = ((at, word) for word, places in words for at in _values(places, []) if at.isdecimal())
    return " ".join(word for _, word in sorted(placed, key=lambda pair: int(pair[0])))
