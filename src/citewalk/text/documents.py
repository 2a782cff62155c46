"""One way to read and to quote a paper, whether its abstract or its full text is at hand."""

from dataclasses import replace

from citewalk.core.document import ABSTRACT, TITLE, Document, Passage
from citewalk.core.paper import Paper
from citewalk.text.passages import locate_quote, passages

_FRONT_PASSAGES = 20


def document_of(paper: Paper, body: Document | None = None) -> Document:
    """The title and the abstract, one passage each, and then what `Source.full_text` gave."""
    opening = body.passages[:_FRONT_PASSAGES] if body else ()
    front = Document.of(
        Passage(text, name, next((each.page for each in opening if text[:30] in each.text), None))
        for text, name in ((paper.title, TITLE), (paper.abstract, ABSTRACT))
    )
    return front + body if body else front


def sentences_of(document: Document) -> list[Passage]:
    """What can be quoted: each sentence with its place, and each row of a table whole."""
    found = []
    for passage in document.passages:
        offset = 0
        for text in [passage.text] if passage.labelled else passages(passage.text):
            offset = passage.text.index(text, offset)
            start = passage.start + offset
            found.append(Passage(text, passage.section, passage.page, start, passage.labelled))
            offset += len(text)
    return found


def locate(quote: str, document: Document) -> Passage | None:
    """The paper's own words for a model's quote, with their place. None if it lacks them."""
    if words := locate_quote(quote, [each.text for each in document.passages]):
        holder = next(each for each in document.passages if words in each.text)
        return replace(holder, text=words, start=holder.start + holder.text.index(words))
    return None
