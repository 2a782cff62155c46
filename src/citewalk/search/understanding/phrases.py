"""The words and punctuation that the request's patterns share."""

import re


def either(alternatives: str) -> str:
    """A pattern for any of these, where `_` stands for a space."""
    return f"(?:{'|'.join(alternatives.split())})".replace("_", " ")


def pattern(expression: str) -> re.Pattern[str]:
    return re.compile(expression, re.IGNORECASE)


PAPERS = either(
    "papers? works? stud(?:y|ies) research(?:es)? articles? publications? literature preprints? "
    "(?:references|resources|sources)(?!_of)"
)
ABOUT = either("that on about in into regarding concerning related_to relating_to for of with")
PUBLICATION_KIND = either(
    "surveys? (?:systematic_|literature_)?reviews? overviews? meta.analys[ie]s tutorials? "
    "editorials? case_reports? preprints? position_papers? letters? commentar(?:y|ies) protocols?"
)


def tidy(text: str) -> str:
    """Close the gaps that removed phrases leave: a run of punctuation keeps its last mark."""
    text = " ".join(re.sub(r"\([ ,;]*\)", "", text).split())
    text = re.sub(r"[ ,;:.?!]{2,}", lambda run: run[0].strip()[-1] + " " * (" " in run[0]), text)
    return text.strip(" ,;:.-–—")
