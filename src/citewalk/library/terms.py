"""The stemmed terms by which the keyword index and the ranking see a text."""

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from citewalk.core.text import STOP_WORDS

_LETTERS = (Filter.remove_long(60), Filter.lowercase(), Filter.ascii_fold())


def _analyzer(*filters: Filter) -> TextAnalyzerBuilder:
    builder = TextAnalyzerBuilder(Tokenizer.simple())
    for step in (*_LETTERS, *filters):
        builder = builder.filter(step)
    return builder


PROSE = _analyzer(Filter.custom_stopword(sorted(STOP_WORDS)), Filter.stemmer("english")).build()
NAMES = _analyzer().build()


def terms(text: str) -> list[str]:
    return PROSE.analyze(text)
