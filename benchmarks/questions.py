"""`ask` with no model on BioASQ's held-out questions, beside reading BM25's first hit.

Every fourth question was used to choose the pooling weights, so it is left out. Nothing is cached.
"""

import asyncio
import time

from query_sets import arguments

import citewalk
from citewalk.core.source import Query, Scope
from citewalk.evaluation.metrics import estimate
from citewalk.evaluation.qa import evaluate
from citewalk.evaluation.questions import Question, read_questions
from citewalk.models.reader import Reader
from citewalk.qa.matching import exact_match
from citewalk.qa.retrieval import Retrieval
from citewalk.workspace import Workspace

OFF_TOPIC_QUESTIONS = 100


def first_hit(question: Question, workspace: Workspace) -> str | None:
    reader = Reader(workspace.settings.reader_model, workspace.settings)
    texts = [paper.text for paper in workspace.library.find(Query(question.text), Scope(), 1)]
    for text, spans in zip(texts, reader.spans(question.text, texts), strict=True):
        return text[spans[0].start : spans[0].end]
    return None


def pooled(questions: list[Question], workspace: Workspace) -> dict:
    retrieve = Retrieval([workspace.library], Scope())
    return asyncio.run(evaluate("reader", questions, retrieve, workspace, None, lambda *_: None))


def main() -> None:
    options = arguments(__doc__).parse_args()

    def workspace_of(*collections: str) -> Workspace:
        folder = options.libraries / f"{'-'.join(collections)}-words"
        if not folder.exists():
            files = [options.data / name / "papers.jsonl.xz" for name in collections]
            citewalk.import_papers(files, folder, vectors=False)
        return Workspace(str(folder), cached=False)

    questions = read_questions(options.data / "bioasq" / "questions.jsonl")
    held_out = [question for place, question in enumerate(questions) if place % 4]
    with workspace_of("pubmed", "bioasq") as workspace:
        started = time.process_time()
        figures = pooled(held_out, workspace)
        processor = (time.process_time() - started) / len(held_out)
        for name in ("questions", "exact_match", "token_f1", "evidence_recall", "answered"):
            print(f"{name}: {figures[name]}")
        seconds = figures["seconds_per_question"]
        print(f"per question: {seconds:.2f} s, and {processor:.2f} s of processor time", flush=True)
        ours = [exact_match(figures["answers"][each.id], each.answers) for each in held_out]
        baseline = [exact_match(first_hit(each, workspace), each.answers) for each in held_out]
    print(f"first hit alone: {estimate(baseline)}")
    print(f"paired gain: {estimate([a - b for a, b in zip(ours, baseline, strict=True)])}")
    with workspace_of("cystic-fibrosis") as workspace:
        answered = pooled(held_out[:OFF_TOPIC_QUESTIONS], workspace)["answered"]
    print(f"answered from a library on another subject: {answered}")


if __name__ == "__main__":
    main()
