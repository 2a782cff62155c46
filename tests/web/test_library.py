from commands import ids
from web.serving import body_of, refusal

ENTRY = "@article{{a, title={{Barn owls hunt {}}}, author={{Lind, Ben}}, year=2019, {}}}\n"
ARTICLE = "doi={10.1000/barn}, volume=1"


def test_a_library_is_browsed_corrected_and_mended(serve, empty_library):
    api = serve(library=empty_library)

    def get(route, **parameters):
        return body_of(api.get(f"/api/library/{route}", params=parameters))

    api.upload(
        "imports",
        "a.bib",
        ENTRY.format("voles", ARTICLE) + ENTRY.format("voles", "volume=1, doi={10.1000/b}"),
    )
    [pair] = get("duplicates")["pairs"]
    assert body_of(api.post("/api/library/merge", json={"papers": ids(pair)}))["id"] == ids(pair)[0]
    assert [r["where"] for r in get("paper", id="10.1000/b")["records"]] == ["a.bib:1", "a.bib:2"]
    assert ids(body_of(api.post("/api/library/split", json={"paper": "10.1000/b"}))) == ids(pair)
    assert api.post("/api/library/distinct", json={"papers": ids(pair)}).status_code == 204
    assert body_of(api.delete("/api/library/paper?id=10.1000/b")) == {"papers": 1}
    assert "no paper" in refusal(api.get("/api/library/paper?id=10.1000/b"), 404)

    corrected = ENTRY.format("mice", ARTICLE)
    assert "(not taken)" in body_of(api.upload("imports", "b.bib", corrected))["differences"][0]
    api.post("/api/imports?name=b.bib&replace=true", content=corrected)
    newest, _ = get("imports")
    assert (newest["file"], newest["bytes"], newest["merged"]) == ("b.bib", len(corrected), 1)
    assert get("papers", q="mice lind", **{"import": newest["id"]})["total"] == 1
    assert body_of(api.delete(f"/api/library/imports/{newest['id']}")) == {"papers": 0}
    assert [paper["title"] for paper in get("papers")["papers"]] == ["Barn owls hunt voles"]


def test_the_demo_is_read_only(serve):
    api = serve(demo=True)
    [paper] = body_of(api.get("/api/library/papers?limit=1"))["papers"]
    assert "demo" in refusal(api.delete("/api/library/paper", params={"id": paper["id"]}), 409)
