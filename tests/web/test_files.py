import time

from commands import ids
from web.serving import body_of, refusal

BIBTEX = """
@article{a, title={Barn owls hunt voles}, author={Lindqvist, Ben}, year=2019, doi={10.1000/barn}}
@article{b, title={Nocturnal raptors}, year=2020}
"""


def test_an_upload_fills_an_empty_folder_and_then_gets_vectors(serve, empty_library):
    api = serve(library=empty_library)
    assert "is empty" in refusal(api.post("/api/runs", json={"query": "owls"}), 409)
    assert body_of(api.upload("imports", "refs.bib", BIBTEX))["added"] == 2
    assert body_of(api.upload("imports", "refs.bib", BIBTEX))["merged"] == 2
    while body_of(api.get("/api/server"))["library"]["making_vectors"]:
        time.sleep(0.05)
    found = api.search("owls")
    assert ids(found)[0] == "doi:10.1000/barn"
    assert found["papers"][1]["title"] == "Nocturnal raptors"  # it shares no word with the request


def test_problems_name_the_users_file(serve, empty_library):
    api = serve(library=empty_library)
    report = body_of(api.upload("imports", "my refs.jsonl", '{"title": "Owls"}\n{broken\n'))
    assert (report["added"], report["skipped"]) == (1, 1)
    assert report["problems"][0].startswith("my refs.jsonl:2: ")
    for route in ("imports", "seeds"):
        assert refusal(api.upload(route, "empty.ris", b""), 400) == "empty.ris: the file is empty."


def test_the_demo_takes_seeds_but_no_imports(serve):
    api = serve(demo=True)
    assert "--library" in refusal(api.upload("imports", "refs.bib", BIBTEX), 409)
    seeds = body_of(api.upload("seeds", "ids.txt", "https://arxiv.org/abs/2210.17323\n"))["papers"]
    [first, *_] = api.search("", like=seeds, max_papers=0)["papers"]
    assert first["title"].startswith("GPTQ") and "known" in first["flags"]
