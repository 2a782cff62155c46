"""A paper from named fields, whether a table's columns or a text export's labels name them."""

import re
from collections.abc import Callable

from citewalk.core.ids import parse_id
from citewalk.formats.fields.arxiv_ids import arxiv_number
from citewalk.formats.fields.assembling import (
    Fields,
    date_from,
    doi_in,
    make_record,
    page_range,
    pmid_in,
    split_list,
)
from citewalk.formats.fields.cited_lists import lens_id, read_cited_list
from citewalk.formats.fields.names import split_names
from citewalk.formats.fields.notes import table_note
from citewalk.formats.fields.publication_types import normal_types
from citewalk.formats.io.cells import plain_date, whole_number
from citewalk.formats.io.markup import strip_tags
from citewalk.formats.io.rows import Row
from citewalk.formats.records import Record

# Headings as `column_key` spells them, best first. The two-letter ones are Web of Science's, and
# the longest are paths in the JSON of OpenAlex, Lens and ClinicalTrials.gov.
COLUMNS = {
    field: tuple(names.split())
    for field, names in {
        "title": "title articletitle documenttitle papertitle itemtitle primarytitle titleprimary "
        "titles studytitle brieftitle publictitle displayname titel titre titulo "
        "title题名 题名 标题 ti",
        "abstract": "abstract abstractnote abstracts abstracttext notesabstract briefsummary "
        "summary summary摘要 摘要 ab",
        "authors": "authorfullnames authorsfullname authors author authornames authorsprimary "
        "creators contributors authorshipsauthordisplayname authorshipsrawauthorname "
        "author作者 作者 af au",
        "year": "year publicationyear pubyear yearpublished publishedyear yearofpublication "
        "year年 py",
        "date": "published publicationdate date datepublished publisheddate pubdate "
        "dateofpublication coverdate pubdatefreeform firstposted pubtime发表时间 pd",
        "month": "month",
        "day": "day",
        "doi": "doi dois itemdoi doilink doiurl digitalobjectidentifier doidoi di",
        "pmid": "pmid pmids pubmedid pubmed medlinepmid idspmid pm",
        "arxiv": "arxiv arxivid arxivids eprint",
        "id": "id ids identifier paperid workid openalexid pmcid idspmcid pmcidentifier",
        "lens": "lensid",
        "nct": "nctnumber nctid",
        "own_ids": "citewalkids",
        "url": "url link links pdflink articleurl documenturl studyurl linkattachments url网址 "
        "primarylocationlandingpageurl",
        "venue": "venue journal sourcetitle publicationtitle journalbook journalname journaltitle "
        "periodicalfull periodicalabbrev pubtitle secondarytitle titlesecondary booktitle "
        "primarylocationsourcedisplayname primarylocationdisplayname hostvenuedisplayname "
        "publication conferencename source文献来源 so",
        "volume": "volume vol journalvolume bibliovolume volume卷 vl",
        "issue": "issue issuenumber journalissue biblioissue period期 is",
        "pages": "pages pagination pagecount页码",
        "first_page": "pagestart startpage firstpage bibliofirstpage bp",
        "last_page": "pageend endpage lastpage otherpages bibliolastpage ep",
        "article_number": "artno articlenumber ar",
        "keywords": "keywords keyword authorkeywords indexkeywords keywordsplus manualtags "
        "automatictags tags meshterms ieeeterms identifierkeyword identifierkeywords subjectterms "
        "subjects keywordsdisplayname conditions keyword关键词 关键词 de",
        "language": "language languageoforiginaldocument languageofpublication articlelanguage "
        "lang la",
        "types": "types documenttype itemtype publicationtype referencetype contenttype "
        "documentidentifier type dt pt",
        "retracted": "retracted isretracted",
        "references": "references citedreferences referencedworks referenceslensid cr",
        "citation": "citation",
        "note": "extra",
    }.items()
}
_PUBMED_CITATION = re.compile(
    r"\. (?P<date>\d{4}[^;:.]{0,20})(?:;(?P<volume>[^(:.]{0,20})(?:\((?P<issue>[^)]{0,30})\))?)?"
    r"(?::(?P<pages>[^.]{0,40}))?\."
)
_WHERE_FOUND = re.compile(
    r"(?:scopus|pubmed|medline|embase|web of science|wos|google scholar|cinahl|psycinfo|eric|ovid"
    r"|central|cochrane(?: library)?|proquest|ebsco\w*|openalex|crossref|database|registry|other"
    r"|(?:hand|manual|citation)[ -]?search\w*|snowball\w*)(?:$|[,;/])",
    re.IGNORECASE,
)


def record_of(row: Row, day_first: bool | None = None) -> Record:
    fields = _fields(row, day_first)
    trial = re.fullmatch(r"NCT\d{8}", row.first(COLUMNS["nct"]).upper())
    # A review's own table may list papers beside the trials that they report.
    if trial and not (fields.venue or fields.authors or any(fields.ids)):
        fields.database_id, fields.venue = f"nct:{trial[0]}", "ClinicalTrials.gov"
        fields.published = fields.published or date_from(
            "", plain_date(row.first(["startdate"]), day_first)
        )
        fields.links = [f"https://clinicaltrials.gov/study/{trial[0]}"]
        fields.types = ["trial registration"]
    return make_record(row.origin, fields)


def ids_of(row: Row) -> list[str]:
    return [
        doi_in(row.first(COLUMNS["doi"])),
        pmid_in(row.first(COLUMNS["pmid"])),
        parse_id(arxiv_number(row.first(COLUMNS["arxiv"]).replace(",", "."))),
        *map(parse_id, row.all(COLUMNS["id"])),
    ]


def _fields(row: Row, day_first: bool | None = None) -> Fields:
    def text(field: str) -> str:
        return row.first(COLUMNS[field])

    def number(field: str) -> str:
        return text(field) if own_ids else whole_number(text(field))

    own_ids = text("own_ids")
    cited_as = _PUBMED_CITATION.search(text("citation")[:500])
    cited = cited_as.groupdict("") if cited_as else {}
    retracted = text("retracted").lower() in ("yes", "true", "1")
    types = split_list(text("types")) if own_ids else normal_types(text("types").split(";"))
    month = number("month")
    return Fields(
        title=text("title"),
        abstract=text("abstract"),
        authors=split_list(text("authors"))
        if own_ids
        else _items(strip_tags(text("authors")), split_names),
        published=date_from(
            number("year"),
            *(plain_date(cell, day_first) for cell in row.all(COLUMNS["date"])),
            cited.get("date", ""),
            month,
            f"{month} {number('day')}",
        ),
        ids=ids_of(row),
        database_id=lens_id(text("lens")),
        links=row.all(COLUMNS["url"]),
        venue=text("venue") or _source(row),
        volume=number("volume") or cited.get("volume", ""),
        issue=number("issue") or cited.get("issue", ""),
        pages=text("pages")
        or page_range(number("first_page"), number("last_page"))
        or number("article_number")
        or cited.get("pages", ""),
        keywords=[
            word
            for cell in row.all(COLUMNS["keywords"])
            for word in _items(
                cell if own_ids else re.sub("[|\uff1b]", ";", strip_tags(cell)), split_list
            )
        ],
        language=text("language"),
        types=[*types, *(["retracted publication"] if retracted else [])],
        references=read_cited_list(text("references")),
        note=table_note(own_ids, tuple(types), retracted) if own_ids else text("note"),
    )


def _source(row: Row) -> str:
    """Under "Source", some programs name the journal and others the database."""
    has_venue = not row.cells.keys().isdisjoint(COLUMNS["venue"])
    source = "" if has_venue else row.first(["source"])
    return "" if _WHERE_FOUND.match(source) else source


def _items(cell: str, split: Callable[[str], list[str]]) -> list[str]:
    """Data frames write a list as Python prints it."""
    if cell.startswith(("['", '["', "[]")) and cell.endswith("]"):
        return [single or double for single, double in re.findall("'([^']*)'|\"([^\"]*)\"", cell)]
    return split(cell)
