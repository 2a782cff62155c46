import csv

from commands import citewalk

QUERY = "how sleep affects memory consolidation"


def runs(command, *arguments):
    return citewalk("runs", command, *arguments, "--format", "json").json


def do(*arguments):
    """A `runs` command that must succeed."""
    ran = citewalk("runs", *arguments)
    assert ran.status == 0, ran.err
    return ran


def mark(*arguments):
    return do("mark", "last", *arguments)


def papers(*options):
    return {paper["id"]: paper for paper in runs("show", "last", "--top", 999, *options)["papers"]}


def marks(*options):
    found = papers(*options).values()
    return {p["id"]: (p["mark"], p["note"]) for p in found if p["mark"] or p["note"]}


def table(path, *rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path
