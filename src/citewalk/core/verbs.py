"""The verbs with which people say what a paper does."""

_VERBS = """address adopt analyse analyze apply assess assume build collect combine compare concern
conduct consider contain cover deal depend describe develop discuss employ enrol enroll evaluate
examine explore fine-tune finetune focus generate handle identify include introduce investigate
involve leverage look measure mention need offer operate perform present propose provide prove
recruit release rely report require run study support target test train treat use utilise utilize
work"""
# "Reports of harm" and "tests" are things, while "reports harm" is what a paper does.
_ALSO_NOUNS = frozenset("reports studies tests measures targets works uses needs trains".split())  # noqa: SIM905
_AFTER_A_NOUN = frozenset({"", "of", "in", "on", "with", "from", "that", "or", "and"})


def third_person(verb: str) -> str:
    if verb in ("be", "have"):
        return "is" if verb == "be" else "has"
    if verb.endswith("y") and verb[-2:-1] not in "aeiou":
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "x", "ch", "sh", "o")) else "s")


def _forms(verb: str) -> tuple[str, ...]:
    stem = verb.removesuffix("e")
    past = verb[:-1] + "ied" if third_person(verb).endswith("ies") else stem + "ed"
    return verb, third_person(verb), stem + "ing", past


BASE_FORMS = {form: verb for verb in _VERBS.split() for form in _forms(verb)}
BASE_FORMS |= {"built": "build", "running": "run", "enrolled": "enrol", "has": "have"}
BASE_FORMS |= {"have": "have", "had": "have", "having": "have"}


def opens_with_verb(text: str) -> bool:
    """Whether the text says what something is or does: "uses X", "is a trial"."""
    first, second, *_ = [*text.lower().split(), "", ""]
    if first in ("is", "was", "does", "can", "did"):
        return True
    is_noun = first in _ALSO_NOUNS and second in _AFTER_A_NOUN
    is_noun &= (first, second) not in (("trains", "on"), ("tests", "on"), ("works", "on"))
    return first == third_person(BASE_FORMS.get(first, "")) and not is_noun
