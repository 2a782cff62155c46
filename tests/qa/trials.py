"""Made-up trial reports, two of them with their full text."""

import pytest
from agents.scripted import make_library


def _body(*passages):
    return [{"section": section, "text": text, "page": page} for section, text, page in passages]


ENROLLED = "We enrolled 212 patients at three hospitals in Norway."
PAIN = "Pain scores were significantly lower with zelomab than with placebo (p = 0.002)."
NAUSEA = "Nausea did not differ significantly between the groups (p = 0.61)."
PAPERS = [
    {
        "id": "big",
        "title": "A randomised trial of zelomab for gout",
        "abstract": "We compared zelomab with placebo in adults with gout. Zelomab relieved gout.",
        "full_text": _body(
            ("Introduction", "An earlier study of another drug enrolled 900 patients.", 1),
            ("Methods", f"{ENROLLED} The trial was double-blind.", 2),
            ("Results", f"{PAIN} {NAUSEA}", 3),
            ("Results", "The side effects of zelomab were headache, rash and fatigue.", 4),
        ),
    },
    {
        "id": "small",
        "title": "=Zelomab for gout: a small trial",
        "abstract": "Zelomab did not relieve gout.",
        "full_text": _body(("Methods", "In all, 18 patients were enrolled.", None)),
    },
    {
        "id": "brief",
        "title": "Zelomab for gout in practice",
        "abstract": "In our clinic, zelomab relieved gout in most cases.",
    },
    {
        "id": "stroke",
        "title": "A national stroke registry",
        "abstract": "The mortality of stroke was 19.8%. The hospital lies in Malawi. A stent was "
        "placed in every blocked carotid artery.",
    },
]


@pytest.fixture(scope="session")
def trials(tmp_path_factory):
    return make_library(tmp_path_factory.mktemp("trials"), PAPERS)
