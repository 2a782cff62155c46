import random
import socket

from agents.scripted import PAPERS
from commands import citewalk, import_papers, write_jsonl
from web.serving import body_of, refusal

from citewalk.web.server import listen

BARN = PAPERS[1]


def retrieve(api, *queries, **options):
    return body_of(api.post("/retrieve", json={"queries": queries, **options}))["result"]


def test_a_trainer_gets_scored_documents_for_each_query_in_order(api):
    voles, nothing, owls, again = retrieve(
        api, "voles", "zebrafish", "owls", "voles", topk=2, return_scores=True
    )
    assert voles[0]["document"]["contents"] == f'"{BARN["title"]}"\n{BARN["abstract"]}'
    assert (voles[0]["document"]["id"], nothing, again) == ("barn", [], voles)
    assert len(owls) == 2 and owls[0]["score"] > owls[1]["score"]


def test_the_defaults_are_three_bare_documents(api):
    [hits] = retrieve(api, "owls")
    assert len(hits) == 3 and all("contents" in document for document in hits)
    assert retrieve(api, "owls", topk=0) == retrieve(api, "owls", topk=None, extra=1) == [hits]
    assert retrieve(api) == []


def test_a_batch_that_is_sent_in_parts_keeps_its_order(api):
    queries = ["voles", "zebrafish", "owls"]
    assert retrieve(api, *queries * 9, topk=100) == retrieve(api, *queries, topk=100) * 9


def test_a_wild_query_does_not_fail_its_batch(api):
    found = retrieve(api, "", "\x00", 'title:( AND "', "voles " * 50_000)
    assert [[hit["id"] for hit in hits] for hits in found] == [[], [], [], ["barn"]]
    half_an_emoji = r'{"queries": ["voles \ud83d"]}'
    reply = api.post(
        "/retrieve", content=half_an_emoji, headers={"Content-Type": "application/json"}
    )
    assert body_of(reply)["result"] == found[-1:]
    too_many = api.post("/retrieve", json={"queries": ["owls"] * 2000, "topk": 100})
    assert "fewer queries" in refusal(too_many, 400)


def test_a_reply_is_sent_without_waiting_for_an_acknowledgement():
    with (
        listen("127.0.0.1", 0, "") as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_scores_held_in_memory_rank_as_the_index_does(serve, tmp_path, monkeypatch):
    draw, words = random.Random(0), [f"word{number}" for number in range(300)]

    def text(length):  # by Zipf's law, so that there are rare, common and very common words
        return " ".join(draw.choices(words, [1 / n for n in range(1, 301)], k=length))

    library = str(tmp_path / "papers")
    papers = [{"id": f"p{n}", "title": text(6), "abstract": text(20 + n % 90)} for n in range(600)]
    import_papers(library, *papers)
    citewalk("library", "remove", "p7", "--library", library)
    plain = serve(library=library, retriever="bm25")
    monkeypatch.setattr("citewalk.library.embedded.held_scores._SIZES", range(1, 1_000))
    held = serve(library=library, retriever="bm25")
    queries = [*(text(12) for _ in range(20)), papers[7]["abstract"], "zebrafish", "the"]
    expected = {topk: retrieve(plain, *queries, topk=topk) for topk in (3, 20)}
    with monkeypatch.context() as patch:
        patch.delattr("citewalk.library.embedded.keywords.KeywordIndex.search")
        assert {topk: retrieve(held, *queries, topk=topk) for topk in (3, 20)} == expected
    import_papers(library, {"id": "fish", "title": "Zebrafish word1"})
    assert retrieve(held, "zebrafish word1")[0][0]["id"] == "fish"


def test_a_search_r1_corpus_is_served_back_by_the_chosen_retriever(serve, tmp_path):
    rows = [
        {"id": "0", "contents": '"Owls"\nThey hunt voles.'},
        {"id": "1", "contents": '"Nocturnal raptors"\nBirds of prey at night.'},
    ]
    library = tmp_path / "wiki"
    citewalk("import", write_jsonl(tmp_path / "corpus.jsonl", rows), "--library", library)
    for retriever, expected in {"bm25": rows[:1], None: rows}.items():
        api = serve(library=str(library), retriever=retriever)
        reply = body_of(api.post("/retrieve", json={"queries": ["owls"]}))
        assert [hit["contents"] for hit in reply["result"][0]] == [r["contents"] for r in expected]
        assert (reply["retriver_type"], reply["corpus_filename"]) == (retriever or "hybrid", "wiki")
