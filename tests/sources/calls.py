"""Short ways to call one source, and the part of the corpus that each covers."""

from sources import corpus

from citewalk.core.source import Query, Scope

MEDICAL = ("europepmc", "pubmed")
WITH_RECORDS = (*MEDICAL, "arxiv", "openalex", "semantic-scholar")


def topic_for(name):
    if name in MEDICAL:
        return "sleep deprivation and memory consolidation", corpus.SLEEP
    return "pruning of neural networks", corpus.PRUNING


def search(ask, name, text, scope=None, limit=100, **query):
    return ask(name, lambda s: s.search(Query(text, **query), scope or Scope(), limit))


def resolve(ask, name, *references):
    found = ask(name, lambda source: source.resolve(references))
    return [record and record.id for record in found]
