"""A Boolean query finds what reading every paper would, on each back end."""

import random
import re

import pytest
from commands import citewalk, ids, import_papers, search

from citewalk.core.errors import UsageError
from citewalk.core.source import Scope
from citewalk.library.boolean import matching
from citewalk.text.boolean_intent import is_boolean
from citewalk.text.boolean_lines import joined_lines
from citewalk.text.boolean_syntax import parse_boolean
from citewalk.workspace import Workspace

# Words that share stems, stems that are not the start of their word, and stop words.
WORDS = """hair hairs scalp cortisol study studies studying dying die sky skies general generally
generalization possibility possible woman women the of not therapy with within 2020 β""".split()  # noqa: SIM905
FIELDS = {"": ("title", "abstract"), "[ti]": ("title",), "[ab]": ("abstract",)}


def text(rng, size):
    return [rng.choice(WORDS) for _ in range(size)]


def pattern(rng):
    word = rng.choice(WORDS)
    cut = rng.randrange(1, len(word) + 1)
    spellings = [word, word, f"{word[:cut]}*", f"*{word[-cut:]}"]
    return rng.choice(spellings + [f"{word[0]}?{word[2:]}"] * (len(word) > 2))


def places(patterns, words):
    tests = [re.compile(each.replace("*", ".*").replace("?", ".")) for each in patterns]
    return [
        at
        for at in range(len(words) - len(tests) + 1)
        if all(test.fullmatch(word) for test, word in zip(tests, words[at:], strict=False))
    ]


def query(rng, depth):
    """Its text, and a function that tells by brute force whether a paper matches."""
    kind = rng.choice(["phrase", "phrase", "NEAR"] + ["AND", "OR", "NOT"] * depth)
    tag = rng.choice(list(FIELDS))
    if kind == "phrase":
        words = [pattern(rng) for _ in range(rng.choice([1, 1, 2]))]
        return f'"{" ".join(words)}"{tag}', lambda p: any(places(words, p[f]) for f in FIELDS[tag])
    if kind == "NEAR":
        one, other, gap = pattern(rng), pattern(rng), rng.randrange(3)
        return f'("{one}" NEAR/{gap} "{other}"){tag}', lambda p: any(
            0 < abs(a - b) <= gap + 1
            for field in FIELDS[tag]
            for a in places([one], p[field])
            for b in places([other], p[field])
        )
    (left, first), (right, second) = query(rng, depth - 1), query(rng, depth - 1)
    combine = {"AND": bool.__and__, "OR": bool.__or__, "NOT": bool.__gt__}[kind]
    return f"({left} {kind} {right})", lambda p: combine(first(p), second(p))


@pytest.fixture(scope="module")
def corpus(new_library):
    rng, place = random.Random(1), new_library()
    papers = {
        f"p{n}": {"title": [*text(rng, 3), f"n{n}"], "abstract": text(rng, 8)} for n in range(80)
    }
    records = [
        {
            "id": id,
            "title": " ".join(p["title"]).title(),
            "abstract": "-".join(p["abstract"]),
            "published": str(2000 + n % 20),
        }
        for n, (id, p) in enumerate(papers.items())
    ]
    import_papers(place, *records)
    return place, papers


@pytest.fixture
def opened(corpus):
    with Workspace(str(corpus[0])) as workspace:
        yield workspace.library


def test_random_queries_find_what_brute_force_finds(corpus, opened):
    _, papers = corpus
    rng, sizes = random.Random(2), set()
    for _ in range(150):
        written, holds = query(rng, 3)
        found = {paper.id for _, paper in matching(opened, parse_boolean(written), Scope())}
        assert found == {id for id, paper in papers.items() if holds(paper)}, written
        sizes.add(len(found))
    assert len(sizes) > 30


@pytest.mark.parametrize("flags", [[], ["--verbatim"]])
def test_a_search_selects_every_hit_and_records_their_number(corpus, flags):
    place, papers = corpus
    said = {id: {*paper["title"], *paper["abstract"]} for id, paper in papers.items()}
    hits = {
        id
        for id, words in said.items()
        if words & {"hair", "scalp"}
        and words & {"study", "studies", "studying"}
        and "sky" not in words
        and int(id[1:]) % 20 >= 5
    }
    result = search("(hair OR scalp) AND stud* NOT sky", place, "--after", "2005", *flags)
    assert set(ids(result)) == hits
    assert result["hits"] == len(hits) > 5
    assert result["understood"]["boolean"] == "((hair OR scalp) AND stud* NOT sky)"
    assert f"{len(hits)} hits" in citewalk("runs", "report", result["run"]).out


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("a1 OR b1 AND c1 NOT d1", "(a1 OR (b1 AND c1 NOT d1))"),
        (
            'hair cortisol[Title/Abstract] AND "Obesity"[mh]',
            '("hair cortisol"[tiab] AND obesity[kw])',
        ),
        (
            "(hair or scalp).ti,ab. and cortisol$.ti.",
            "((hair[tiab] OR scalp[tiab]) AND cortisol*[ti])",
        ),
        (
            "TITLE(hair W/3 cortisol) AND NOT ABS(mice)",
            "((hair[ti] NEAR/3 cortisol[ti]) NOT mice[ab])",
        ),
        (
            "TI=(naïve OR COVID-19) AND abstract:“T cell”",
            '((naive[ti] OR "covid 19"[ti]) AND "t cell"[ab])',
        ),
        ("Migraine, Chronic[mh] OR dementia[tiab]", '("migraine chronic"[kw] OR dementia[tiab])'),
        ("zelomab AND quality of life in the old", "(zelomab AND quality AND life AND old)"),
        ("migraine AND (zelomab or tarvastat)", "(migraine AND (zelomab OR tarvastat))"),
        ("Wounds and Injuries[mh] AND pain", '("wounds and injuries"[kw] AND pain)'),
        ("exp *Back Pain/ AND zelomab.ti,ab.", '("back pain"[kw] AND zelomab[tiab])'),
        (
            "(back pain or colo?r or gene$2).ti,kf.",
            '("back pain"[ti,kw] OR colo$r[ti,kw] OR gene$$[ti,kw])',
        ),
        ("'migraine'/exp AND 'back pain':ab,ti", '(migraine[kw] AND "back pain"[tiab])'),
        ("hair NEAR cortisol", "(hair NEAR/15 cortisol)"),
        ("(hair OR scalp) NEXT cortisol", "((hair OR scalp) PRE/0 cortisol)"),
        ("hair adj cortisol adj level", '"hair cortisol level"'),
        ("near infrared AND next generation", "(near AND infrared AND next AND generation)"),
        ("randomi#ed AND trial", "(randomi?ed AND trial)"),
        ("AU=(Smith, J OR Lee A)", '("smith j"[au] OR "lee a"[au])'),
        ("diabetes NOT mice", "(diabetes NOT mice)"),
        ("glucocorticoid*", "glucocorticoid*"),
    ],
)
def test_each_database_s_spelling_is_recognised(written, read):
    assert is_boolean(written)
    assert str(parse_boolean(written)) == read


@pytest.fixture(scope="module")
def clinic(new_library):
    place = new_library()
    records = [
        ("john", "Smith, John A", "Zelomab was randomised", ["Migraine Disorders"]),
        ("ann", "Ann Smith", "Randomized tarvastat and zelomab", ["Dementia"]),
        ("jb", "Smith JB", "Zelomab tarvastat trial", ["Migraine Disorders"]),
        ("sean", "Seán O'Brien", "Naps", []),
        ("berg", "Jan van der Berg", "Tumour colour", []),
    ]
    import_papers(
        place, *({"id": i, "authors": [a], "title": t, "keywords": k} for i, a, t, k in records)
    )
    return place


def test_librarians_syntax_finds_what_its_database_would(clinic):
    expected = {
        "Smith[au]": "ann jb john",
        "Smith J[au]": "jb john",
        "Smith JA[au]": "john",
        "Smith J*[au]": "jb john",
        "Smith A[au]": "ann",
        "Smith Ann[au]": "ann",
        "John Smith[au] NOT Smith JB[au]": "john",
        "O'Brien S[au]": "sean",
        "van der Berg J.au.": "berg",
        "(Smith JB OR Berg J)[au]": "berg jb",
        "exp Migraine Disorders/ AND tarvastat.ti,ab.": "jb",
        "randomi#ed": "ann john",
        "tumo?r.ti.": "berg",
        "zelomab NEXT (tarvastat OR placebo)": "jb",
        "tarvastat NEXT zelomab": "",
        "tarvastat NEAR zelomab": "ann jb",
    }
    with Workspace(str(clinic)) as workspace:
        for written, found in expected.items():
            hits = matching(workspace.library, parse_boolean(written), Scope())
            assert " ".join(sorted(paper.id for _, paper in hits)) == found, written


@pytest.mark.parametrize(
    "history",
    [
        "1 exp Migraine Disorders/ (12)\n2 tarvastat.mp.\n3 placebo.ti.\n4 or/2-3\n5 1 and 4",
        "MEDLINE\r\n#1\tMigraine Disorders[mh]\r\n#2\ttarvastat\r\n#3\t#1 AND #2",
        "1. Migraine Disorders/ 2. tarvastat.tw. 3. 1 and 2",
    ],
)
def test_numbered_lines_are_run_as_their_last(clinic, history):
    result = search(history, clinic)
    assert (ids(result), result["hits"]) == (["jb"], 1)
    assert any("no narrower terms" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    ("history", "cause"),
    [
        ("1 hair.ti.\n2 scalp.ti.", "combines no others"),
        ("1 hair.ti.\n2 1 and 3", "no line 3"),
        ("1 hair.ti.\n2 limit 1 to english", "Line 2 of the search is a limit"),
        ("1 hair\n" + "".join(f"{n + 1} {n} or {n}\n" for n in range(1, 99)), "over 100,000"),
    ],
    ids=lambda value: value[:20],
)
def test_faulty_numbered_lines_are_refused_with_the_cause(history, cause):
    with pytest.raises(UsageError, match=cause):
        joined_lines(history)


@pytest.mark.parametrize(
    ("written", "warned"),
    [
        ("zelomab AND quality of life in the elderly", "run as a Boolean query"),
        ("papers on zelomab AND migraine", "searched as a topic"),
    ],
)
def test_a_warning_says_how_a_doubtful_request_was_read(clinic, written, warned):
    result = search(written, clinic, "--max-papers", 0)
    assert any(warned in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    "prose",
    [
        "hair and scalp or nails",
        "retrieval (dense or sparse)",
        "What is the OR for smoking AND cancer?",
        "OR scheduling",
        "SLEEP AND OLD AGE",
        "A* search",
        "parsing index.ts files and tools",
        "position of adj in noun phrases",
        "the NEXT trial of stents",
        "vaccine trials NOT children",
        "Chain-of-Thought [CoT] prompting",
        "Title: a study of cats",
    ],
)
def test_prose_is_not_taken_for_one(prose):
    assert not is_boolean(prose)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("(hair OR scalp", "not closed"),
        ("hair OR scalp)", "nothing that opens it"),
        ('"hair AND scalp', "quotation mark"),
        ("hair AND OR scalp", 'missing before "OR"'),
        ("hair AND", "ends without a term"),
        ("hair AND *", "needs letters"),
        ("2020[dp]", "no field"),
        ("hair AND PY=2019", "no field PY="),
        ("hair AND PUBYEAR > 2019", "no field PUBYEAR"),
        ("hair.ti. and review.pt.", "no field .pt."),
        ("hair AND scalp since 2018", '"since 2018" is a date'),
        ("hair* AND scalp, no reviews", "has a comma"),
        ("TI hair AND AB cortisol", "may be a field"),
        ("#1 AND #2", "refers to a line"),
        ("hair N3 cortisol", "may be a distance"),
        ("exp Migraine/dt AND hair", "has a subheading"),
        ("1 hair.ti. 2 scalp.ti. 3 1 or 2", "lines run together"),
        ("(" * 5000 + "hair", "nested over 30"),
        ("a OR " * 2500 + "b", "over 2,000 words"),
    ],
    ids=lambda value: value[:20],
)
def test_a_faulty_query_is_refused_with_its_cause(written, cause):
    with pytest.raises(UsageError, match=cause):
        parse_boolean(written)


def test_a_malformed_query_is_searched_as_a_topic_with_a_warning_unless_verbatim(corpus):
    written = "hair AND OR scalp*"
    result = search(written, corpus[0], "--max-papers", 0)
    assert result["hits"] is None
    assert any("searched as a topic" in warning for warning in result["warnings"])
    ran = citewalk("search", written, "--library", corpus[0], "--verbatim")
    assert "a term is missing" in ran.error(2)
