"""Screening one paper after another, through Python, the command line and the web."""

import random
import threading

import pytest
from commands import citewalk as run_citewalk
from commands import import_papers, write_jsonl
from web.serving import body_of, refusal, running

import citewalk
from citewalk.core.request import CriterionVerdict, Judgement
from citewalk.core.spec import Setup
from citewalk.review import screening

SIZE = 120
REQUEST = "treating back pain"
NEEDLING = "acupuncture needles meridian points sham depth moxa qi manual auricular dry trigger"
FULL_TEXT = [
    {"text": "The hospital stands by a river.", "section": "Setting", "page": 1},
    {"text": "Treating with needles halved their back pain.", "section": "Results", "page": 4},
]


def invented(number):
    """All match the request alike. A tenth share words, and p7 and p57 share only citations."""
    words = random.Random(number).sample([f"word{n}x" for n in range(400)], 12)
    kind = NEEDLING if number % 10 == 0 else " ".join(f"cure{number}x{n}" for n in range(12))
    cited = ["p7", "p57"] if number in (101, 102, 103) else []
    return {
        "id": f"p{number}",
        "title": f"Treating back pain: {' '.join(words[:4])} {kind}",
        "abstract": " ".join(words[4:]),
        "references": [{"id": id} for id in cited],
    } | ({"full_text": FULL_TEXT} if number == 0 else {})


def truth(id):
    return "no" if int(id[1:]) % 10 else "yes"


@pytest.fixture(scope="module")
def pool(tmp_path_factory, session_environment):
    folder = tmp_path_factory.mktemp("pain") / "library"
    import_papers(folder, *map(invented, range(SIZE)))
    return folder


def start(library, **options):
    settings = {"screen": True, "max_papers": 0, "depth": 0, "effort": "quick"}
    return citewalk.open_run(
        citewalk.find_papers(REQUEST, library=library, **settings | options).run
    )


@pytest.fixture
def review(pool, monkeypatch):
    monkeypatch.setattr("citewalk.search.leg._worth_embedding", lambda _: [])  # words will do
    return start(pool)


def upcoming(review, count=1, **options):
    return [paper.id for paper in review.next_papers(count, **options).papers]


def screen_until_it_may_stop(review):
    read = []
    while not (drawn := review.next_papers()).stopping.can_stop:
        read.append(drawn.papers[0].id)
        review.mark(read[-1], truth(read[-1]))
    return read, drawn


def mark_file(review, folder, verdicts):
    file = folder / "marks.csv"
    file.write_text("id,mark\n" + "".join(f"{id},{mark}\n" for id, mark in verdicts.items()))
    review.mark_from(file)


def test_it_starts_from_the_ranking_and_learns_from_the_first_decisions(review):
    assert upcoming(review, 5) == [paper.id for paper in review.result(top=5).papers]
    review.mark("p50", "yes")
    review.mark("p60", "yes")
    assert [truth(id) for id in upcoming(review, 11)[1:]].count("yes") >= 9


def test_it_learns_from_citations_that_only_the_library_holds(review):
    assert review.links() == []
    review.mark("p7", "yes")
    assert "p57" in upcoming(review, 2)


def test_it_learns_which_reading_of_a_condition_matters(review):
    with review.session.store() as store:
        run = store.load(review.id)
        for candidate in run.candidates:
            verdict = "met" if candidate.paper.id[-1] == "3" else "not stated"
            readings = (CriterionVerdict("adults", True, verdict),)
            candidate.judgement = Judgement("no", 0.1, "", "built-in", criteria=readings)
        store.save(run)
    for id in ("p13", "p23", "p33", "p43"):
        review.mark(id, "yes")
    assert [id[-1] for id in upcoming(review, 8)].count("3") >= 6


def test_a_review_stops_with_everything_found_and_its_record_says_so(review, tmp_path, monkeypatch):
    read, drawn = screen_until_it_may_stop(review)
    assert [*map(truth, read)].count("yes") == drawn.included == SIZE // 10
    assert drawn.stopping.sampled == drawn.decided == len(read) == SIZE - drawn.left < SIZE
    assert f"screened {len(read)} records" in review.report()
    assert "was met (p = 0.04" in review.report()

    (tmp_path / "pain.citewalk").write_bytes(review.pack())
    monkeypatch.setenv("CITEWALK_HOME", str(tmp_path / "elsewhere"))
    assert run_citewalk("runs", "unpack", tmp_path / "pain.citewalk").status == 0
    assert citewalk.open_run(review.id).next_papers().stopping == drawn.stopping


def test_noes_that_a_person_picked_do_not_bring_the_stop(review, tmp_path):
    mark_file(review, tmp_path, {f"p{n}": "no" for n in range(SIZE) if n % 10})
    stopping = review.next_papers().stopping
    assert (stopping.can_stop, stopping.sampled, stopping.more_needed) == (False, 0, SIZE // 10)


def test_skipped_papers_come_first_and_hold_the_test_up(review, tmp_path):
    batch = upcoming(review, SIZE)
    skipped = [id for id in batch if truth(id) == "yes"]
    mark_file(review, tmp_path, {id: "no" for id in batch if id not in skipped})
    drawn = review.next_papers(3)
    assert [paper.id for paper in drawn.papers] == skipped[:3]
    assert (drawn.stopping.can_stop, drawn.stopping.sampled) == (False, batch.index(skipped[0]))


def test_a_batch_counts_in_the_order_in_which_it_was_drawn(review, tmp_path):
    batch = upcoming(review, 117)
    mark_file(review, tmp_path, {batch[-1]: "maybe"} | dict.fromkeys(batch[:-1], "no"))
    drawn = review.next_papers()
    assert (drawn.stopping.sampled, drawn.included) == (117, 1)
    # The maybe ends the sample, which is thus one relevant paper in 117, and not none in 116.
    assert drawn.stopping.p == pytest.approx(1 - 117 / 120 * 116 / 119)


def test_seeds_are_decided_but_the_test_does_not_lean_on_them(review, pool):
    drawn = start(pool, like=[f"p{n}" for n in range(60)]).next_papers()
    assert (drawn.decided, drawn.included, drawn.left) == (60, 60, 60)
    assert drawn.stopping.more_needed >= 57


def test_papers_that_join_the_pool_start_the_sample_again(review, tmp_path):
    mark_file(review, tmp_path, dict.fromkeys(upcoming(review, 117), "no"))
    assert review.next_papers().stopping.can_stop
    more = write_jsonl(tmp_path / "more.jsonl", map(invented, range(SIZE, SIZE + 9)))
    review.add(more)
    drawn = review.next_papers()
    assert (drawn.left, drawn.stopping.sampled, drawn.stopping.can_stop) == (12, 0, False)


def test_an_undone_decision_comes_back_first(review):
    for _ in range(3):
        review.mark(last := upcoming(review)[0], "no", "too old")
    assert upcoming(review) != [last]
    review.undo()
    assert upcoming(review) == [last]
    assert review.next_papers().stopping.sampled == 2


def test_a_team_is_blind_until_two_agree(review):
    ann, ben, cy = (citewalk.open_run(review.id, by=name) for name in ("Ann", "Ben", "Cy"))
    ben.mark("p1", "no")
    before = ben.next_papers(20)
    for id in ("p50", "p60", "p70"):
        ann.mark(id, "yes", "a secret")
    assert ben.next_papers(20) == before
    assert upcoming(ann, 5, stage="full-text") == []

    ben.mark("p50", "yes")
    ben.mark("p60", "no")
    waiting = upcoming(cy, SIZE)
    assert {"p60", "p70"} < set(waiting) and "p50" not in waiting
    assert upcoming(ann, 5, stage="full-text") == ["p50"]


def test_reading_only_the_new_decisions_gives_what_reading_all_of_them_does(review):
    def standing(handle):
        batches = (handle.next_papers(3, stage=stage) for stage in ("abstract", "full-text"))
        return [(each.decided, each.included, each.left) for each in batches]

    ann = citewalk.open_run(review.id, by="Ann")
    for id, verdict, stage in [
        ("p1", "yes", "abstract"),
        ("p1", None, "abstract"),  # Ann is gone again, and the owner is alone
        ("p2", "yes", "abstract"),
        ("p2", "no", "full-text"),
    ]:
        review.mark("p2", "yes")
        ann.mark(id, verdict, stage=stage)
        assert standing(review) == standing(citewalk.open_run(review.id))
        assert standing(review)[1][2] == ((id, verdict) != ("p1", "yes"))


def test_the_full_text_stage_shows_the_passages_that_bear_on_the_request(review):
    for id, verdict in {"p0": "yes", "p1": "maybe", "p2": "no", "p3": "yes"}.items():
        review.mark(id, verdict)
    review.mark("p3", "no", stage="full-text")
    asking = ("runs", "next", review.id, "--stage", "full-text", "--count", 9)
    drawn = run_citewalk(*asking, "--format", "json").json
    assert {p["id"]: p["passages"] for p in drawn["papers"]} == {"p0": FULL_TEXT[1:], "p1": []}
    assert [drawn[key] for key in ("decided", "included", "left", "stopping")] == [1, 0, 2, None]
    assert "[Results, p. 4] Treating with needles" in run_citewalk(*asking).out


def test_screening_goes_on_without_the_library(review, tmp_path):
    with review.session.store() as store:
        store.relink(store.header(review.id).options.library, str(tmp_path / "gone"))
    review.mark("p0", "yes")
    assert truth(upcoming(review)[0]) == "yes"
    [warning] = review.next_papers(stage="full-text").warnings
    assert "relink" in warning


def test_the_command_line_keeps_its_place_between_commands(review):
    for _ in range(3):
        [paper] = run_citewalk("runs", "next", "last", "--format", "json").json["papers"]
        run_citewalk("runs", "mark", "last", paper["id"], "no")
    shown = run_citewalk("runs", "next", "last")
    assert "Treating back pain" in shown.out
    assert "3 decided, 0 included, 117 left" in shown.err and "after 11" in shown.err
    assert "abstract or full-text" in run_citewalk("runs", "next", "last", "--stage", "x").error(2)
    assert "1 or more" in run_citewalk("runs", "next", "last", "--count", 0).error(2)


def test_a_server_loads_the_run_once_and_does_not_wait_for_a_slow_refit(review, pool, monkeypatch):
    made, slow = [], threading.Event()

    class Slow(screening.ScreeningPool):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            made.append(self)

        def scores(self, labels):
            slow.wait()
            return super().scores(labels)

    monkeypatch.setattr(screening, "ScreeningPool", Slow)
    with running(Setup(library=str(pool))) as api:
        route = f"/api/runs/{review.id}/next"
        shown = [paper["id"] for paper in body_of(api.get(route))["papers"]]
        for _ in range(5):  # as a page does, which shows the second paper before it asks again
            api.mark(review.id, shown[0], "no")
            drawn = body_of(api.get(route))
            assert drawn["papers"][0]["id"] == shown[1]
            shown = [paper["id"] for paper in drawn["papers"]]
        slow.set()
        assert (drawn["stopping"]["sampled"], drawn["left"], len(made)) == (5, SIZE - 5, 1)
        assert "count" in refusal(api.get(route, params={"count": 0}), 422)


@pytest.mark.parametrize("limit", ["_IDLE_SECONDS", "_PAPERS_HELD"])
def test_runs_that_are_not_in_use_are_let_go(review, pool, monkeypatch, limit):
    monkeypatch.setattr(screening, limit, 0)
    desks = screening.Desks(expire=True)
    with review.session.store() as store:
        first, second = (store.header(each.id) for each in (review, start(pool)))
        desk = desks.desk(store, first, "", None)
        desks.desk(store, second, "", None)
        assert desks.desk(store, first, "", None) is not desk
