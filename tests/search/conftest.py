import pytest
from commands import import_papers

# Invented papers. No search for sleep reaches "spindles" or "replay": only citations do.
PAPERS = [
    {
        "id": "sleep",
        "title": "Sleep deprivation impairs memory consolidation in healthy adults",
        "abstract": "Forty adults took part. We show that a night without sleep impairs memory.",
        "authors": ["Ada Okafor", "Lin Zhou"],
        "published": "2020-05-04",
        "doi": "10.5555/Sleep.1",
        "language": "en",
        "types": ["journal article"],
        "references": [
            {"id": "spindles", "sections": ["2 Background > 2.1 Sleep and memory"]},
            {"id": "future", "sections": ["2 Background > 2.1 Sleep and memory"]},
            {"id": "solver", "sections": ["5 Statistics"]},
        ],
    },
    {
        "id": "arxiv:2101.00001",
        "title": "Naps improve memory consolidation in children",
        "abstract": "Daytime sleep helped children to remember new words, so sleep aids memory.",
        "authors": ["Okafor A", "Berg T"],
        "published": "2021",
        "language": "de",
    },
    {
        "id": "survey",
        "title": "Sleep and memory consolidation: a survey",
        "abstract": "This survey covers how sleep affects memory consolidation.",
        "published": "2022-03",
        "types": ["review"],
    },
    {
        "id": "mice",
        "title": "Sleep loss disrupts memory consolidation in mice",
        "abstract": "We kept mice awake. Sleep deprivation erased their memory of a maze.",
        "published": "2019",
        "retracted": True,
    },
    {"id": "bare", "title": "How sleep affects memory consolidation [red]\u001b[2J"},
    {
        "id": "spindles",
        "title": "Thalamic spindles and hippocampal ripples",
        "abstract": "Coupled oscillations were recorded overnight.",
        "published": "2010",
        "references": [{"id": "ripples"}],
    },
    {"id": "ripples", "title": "Sharp waves in the rat", "published": "1995"},
    {
        "id": "replay",
        "title": "Replay of waking experience",
        "published": "2023",
        "references": [
            {"title": "sleep deprivation impairs MEMORY consolidation in healthy adults."}
        ],
    },
    {
        "id": "future",
        "title": "Cortical slow waves",
        "published": "2030",
        "references": [{"id": "beyond"}],
    },
    {"id": "beyond", "title": "Glial calcium signals", "published": "2001"},
    {"id": "solver", "title": "Fitting linear mixed models", "published": "2015"},
    {
        "id": "steel",
        "title": "Corrosion of stainless steel in seawater",
        "abstract": "Pitting grew with the chloride concentration.",
        "authors": ["Maria Rossi"],
        "published": "2018",
    },
]


@pytest.fixture(scope="session")
def library(tmp_path_factory, session_environment):
    folder = tmp_path_factory.mktemp("sleep") / "library"
    import_papers(folder, *PAPERS)
    return folder


@pytest.fixture
def own_library(tmp_path):
    import_papers(tmp_path / "library", *PAPERS)
    return tmp_path / "library"
