import numpy as np
import pytest

from citewalk.core.errors import CitewalkError
from citewalk.workspace import Workspace

TRIAL = "Pain scores did not differ between the aspirin and the placebo group (p = 0.8)."
PROMPTS = [
    f"{TRIAL}\n\nWas pain with aspirin higher, lower, or was there no difference?",
    "We fed 40 mice a diet rich in fat.\n\nIs this a study in animals?",
]
OPTIONS = ["higher", "no difference", "yes", "no"]


@pytest.fixture
def checker():
    with Workspace() as workspace:
        yield workspace.checker


def test_it_agrees_with_the_original_model(checker):
    transformers = pytest.importorskip("transformers", reason="needs the test-models extra")
    original = transformers.T5ForConditionalGeneration.from_pretrained(checker.name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(checker.name)
    replies = tokenizer(OPTIONS, padding=True, return_tensors="pt")
    for prompt, actual in zip(PROMPTS, checker.likelihoods(PROMPTS, OPTIONS), strict=True):
        asked = tokenizer([prompt] * len(OPTIONS), return_tensors="pt")
        steps = original(**asked, labels=replies.input_ids).logits.log_softmax(-1)
        chosen = steps.gather(-1, replies.input_ids[..., None])[..., 0] * replies.attention_mask
        assert actual == pytest.approx(chosen.sum(-1).detach().numpy(), abs=0.5, rel=0.05)


def test_the_entailer_agrees_with_the_original_model():
    transformers = pytest.importorskip("transformers", reason="needs the test-models extra")
    claim = "This paper involves animals."
    texts = [TRIAL, "We fed 40 mice a diet rich in fat.", f"Rats were tested. {TRIAL * 7}"]
    with Workspace() as workspace:
        name, actual = workspace.entailer.name, workspace.entailer.log_odds(claim, texts)
    classifier = transformers.AutoModelForSequenceClassification
    original = classifier.from_pretrained(name, dtype="float32")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    logits = [original(**tokenizer(text, claim, return_tensors="pt")).logits[0] for text in texts]
    assert actual == pytest.approx([(yes - no).item() for yes, no in logits], abs=0.8)


def test_an_option_scores_the_same_beside_any_others(checker):
    alone = np.hstack([checker.likelihoods(PROMPTS[1:], [option]) for option in OPTIONS])
    assert checker.likelihoods(PROMPTS[1:], OPTIONS) == pytest.approx(alone, abs=0.01)


def test_a_long_prompt_keeps_its_question(checker):
    [[yes, no]] = checker.chances([f"{'Results follow. ' * 5000}{PROMPTS[1]}"], ["yes", "no"])
    assert yes > 0.5
    assert yes + no == pytest.approx(1)


def test_another_kind_of_checkpoint_is_refused(monkeypatch):
    monkeypatch.setenv("CITEWALK_CHECKER_MODEL", "cross-encoder/ms-marco-MiniLM-L6-v2")
    with Workspace() as workspace, pytest.raises(CitewalkError, match="not a Flan-T5 checkpoint"):
        workspace.checker.chances(PROMPTS, OPTIONS)
