from commands import search

TITLE = "Sparse coding of natural images"


def counts(report):
    assert report["read"] == report["added"] + report["merged"] + report["skipped"]
    return report["added"], report["merged"], report["skipped"]


def found(query, library):
    return search(query, library, "--top", 20, "--max-papers", 0)
