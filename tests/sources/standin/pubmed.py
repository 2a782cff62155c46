"""PubMed, which drops unknown words and sorts by date unless told otherwise."""

import re

from sources.standin.boolean import BadQueryError, Group, Term, parse
from sources.standin.wire import Reply, as_json, tag

_FIELDS = {"": "text", "tiab": "text", "mh": "text", "mesh": "text", "ti": "title"} | {
    "au": "authors",
    "doi": "doi:",
    "day": "day",
}


def api(standin, request):
    catalogue, params = standin.catalogue, request.params
    if params.get("api_key", standin.key) != standin.key:
        return as_json({"error": "API key invalid", "api-key": params["api_key"]}, 400)
    if request.path == "esearch.fcgi":
        return as_json({"esearchresult": _search(catalogue, params)})
    groups = [ids.split(",") for ids in request.lists["id"]]
    if request.path == "elink.fcgi":
        sets = "".join(_link_set(catalogue, ids, params["linkname"]) for ids in groups)
        return Reply(f"<eLinkResult>{sets}</eLinkResult>")
    records = filter(None, (catalogue.find(f"pmid:{id}") for id in sorted(groups[0])))
    return Reply(f"<PubmedArticleSet>{''.join(map(_article, records))}</PubmedArticleSet>")


def _search(catalogue, params):
    dropped, unknown_fields = [], []

    def known(node):
        if isinstance(node, Group):
            parts = tuple(filter(None, map(known, node.parts)))
            return Group(node.operator, parts) if parts else None
        if node.field not in _FIELDS:
            unknown_fields.append(node.field)
            node = node._replace(field="")
        field = _FIELDS[node.field]
        is_known = (
            catalogue.matching(node, _FIELDS)
            if field == "authors"
            else field == "doi:" or catalogue.knows_word(node.text)
        )
        return node if is_known else dropped.append(node.text)

    try:
        # A tag covers all the words before it, and a name's initial comes last.
        term = re.sub(r"\(([\w ]+) (\w)\[au\]", r'("\2 \1"[au]', params["term"])
        query = known(parse(term, "AND"))
    except BadQueryError:
        return {"ERROR": "Invalid query syntax"}
    translation = _spelled(query) if query else ""
    if query and "mindate" in params and "maxdate" in params:
        query = Group("AND", (query, Term("day", params["mindate"], high=params["maxdate"])))
    keys = catalogue.matching(query, _FIELDS, "pmid") if query else []
    if params.get("sort") != "relevance":
        keys.sort(key=lambda key: catalogue.record(key).day, reverse=True)
    start = int(params.get("retstart", 0))
    shown = keys[:9999][start : start + int(params.get("retmax", 20))]
    return {
        "count": str(len(keys)),
        "idlist": [catalogue.record(key).pmid for key in shown],
        "querytranslation": translation,
        "errorlist": {"phrasesnotfound": dropped, "fieldsnotfound": unknown_fields},
    }


def _spelled(node):
    if isinstance(node, Term):
        return f'"{node.text}"[{node.field or "All Fields"}]'
    return "(" + f" {node.operator} ".join(map(_spelled, node.parts)) + ")"


def _link_set(catalogue, pmids, name):
    linked = []
    for record in filter(None, (catalogue.find(f"pmid:{pmid}") for pmid in pmids)):
        if name == "pubmed_pubmed_citedin":
            linked += [citer for citer in catalogue.citers(record) if citer.pmcid]
        elif record.pmcid:
            linked += catalogue.cited(record)
    links = "".join(f"<Link><Id>{record.pmid}</Id></Link>" for record in linked if record.pmid)
    found = links and f"<LinkSetDb><LinkName>{name}</LinkName>{links}</LinkSetDb>"
    return f"<LinkSet><IdList>{''.join(tag('Id', id) for id in pmids)}</IdList>{found}</LinkSet>"


def _article(record):
    paper, day = record.paper, record.day
    names = (name.rpartition(" ") for name in paper.authors)
    authors = "".join(
        f"<Author>{tag('LastName', n[2])}{tag('ForeName', n[0])}</Author>" for n in names
    )
    kind = "Retracted Publication" if paper.retracted else "Journal Article"
    return (
        f"<PubmedArticle><MedlineCitation><PMID>{record.pmid}</PMID><Article><Journal><JournalIssue>"
        f"<PubDate><Year>{day.year}</Year><Month>{day:%b}</Month></PubDate></JournalIssue></Journal>"
        f"{tag('ArticleTitle', paper.title + '.')}<Abstract>{tag('AbstractText', paper.abstract)}"
        f"</Abstract><AuthorList>{authors}</AuthorList><Language>eng</Language>"
        f"<PublicationTypeList>{tag('PublicationType', kind)}</PublicationTypeList></Article>"
        "</MedlineCitation><PubmedData><ArticleIdList>"
        f"""{tag("ArticleId", record.doi.upper()).replace(">", ' IdType="doi">', 1)}"""
        "</ArticleIdList></PubmedData></PubmedArticle>"
    )
