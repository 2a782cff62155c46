import numpy as np
import pytest
from commands import citewalk, import_papers
from hypothesis import given
from hypothesis import strategies as st

from citewalk.models.encoders import unit, windows
from citewalk.workspace import Workspace

REQUEST = "does sleep improve memory"
TEXTS = [
    "Sleep improves the consolidation of memory in adults.",
    "Shift workers sleep less than others.",
    "Steel corrodes in seawater.",
]


def test_the_encoders_agree_with_the_original_models():
    reason = "needs the test-models extra"
    transformers = pytest.importorskip("transformers", reason=reason)
    with Workspace() as workspace:
        name = workspace.cross_encoder.name
        pairs = transformers.AutoTokenizer.from_pretrained(name)(
            [REQUEST] * len(TEXTS), TEXTS, padding=True, return_tensors="pt"
        )
        original = transformers.AutoModelForSequenceClassification.from_pretrained(name)
        logits = original(**pairs).logits.detach().numpy().ravel()
        assert workspace.cross_encoder.scores(REQUEST, TEXTS) == pytest.approx(logits, abs=0.5)

        name = workspace.embedder.name
        tokens = transformers.AutoTokenizer.from_pretrained(name)(TEXTS[0], return_tensors="pt")
        states = transformers.AutoModel.from_pretrained(name)(**tokens).last_hidden_state
        vector = unit(states.detach().numpy()[0].mean(axis=0))
        assert np.dot(unit(workspace.embedder.sentences(TEXTS[:1]))[0], vector) > 0.98


def test_a_paper_is_found_by_meaning_through_the_end_of_its_abstract():
    opening = "We followed a cohort for ten years, and report on what was measured in it. " * 12
    endings = ("Insomnia and fatigue were common.", "Fractures of the femur were common.")
    with Workspace() as workspace:
        vectors = unit(workspace.embedder.papers([opening + ending for ending in endings]))
        asked = ("sleep problems", "broken leg bones")
        assert [np.argmax(vectors @ workspace.embedder.request(each)) for each in asked] == [0, 1]


def test_a_folder_that_is_no_checkpoint_is_refused(tmp_path, monkeypatch):
    import_papers(tmp_path / "lib", {"title": "Sleep"})
    monkeypatch.setenv("CITEWALK_CROSS_ENCODER", str(tmp_path))
    assert "lacks config.json" in citewalk("search", "sleep", "--library", tmp_path / "lib").error(
        1
    )


@given(length=st.integers(0, 3000), size=st.integers(100, 510))
def test_windows_cover_every_token_and_fit(length, size):
    parts = windows(list(range(length)), size)
    assert {token for part in parts for token in part} == set(range(length))
    assert max(map(len, parts)) <= size
