import pytest

from citewalk.formats.records import Problem


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"G{\"o}del, \'Etienne, \c{C}a, \v Sim, na\"{\i}ve", "Gödel, Étienne, Ça, Šim, naïve"),
        (r"Stra\ss e, {\O}rsted, {\l}ad, Erd\H{o}s", "Straße, Ørsted, ład, Erdős"),
        (r"{The {DNA}} of \emph{E. coli} and {\em mice}", "The DNA of E. coli and mice"),
        (r"$\alpha$-helix, CO$_2$ and \LaTeX{}", "α-helix, CO2 and LaTeX"),
        (r"50\% \& 60% & p{\textless}0.05", "50% & 60% & p<0.05"),
        ("From $5 to $10 or $20", "From $5 to $10 or $20"),
        ("``One''---two--three~four", "“One”—two–three four"),
        (r"An open \{ brace", "An open { brace"),
    ],
)
def test_latex_becomes_text(read, latex, text):
    assert read(f"@article{{k, title = {{{latex}}}}}")[0].title == text


@pytest.mark.parametrize(
    ("fields", "published"),
    [
        ("year = {2010a}", "2010"),
        ("year = {to appear}", ""),
        ("year = 2010, month = sep", "2010-09"),
        ("year = 2010, month = {9}, day = 4", "2010-09-04"),
        ("year = 2010, month = {Spring}", "2010"),
        ("date = {2010-09-04/2010-09-06}", "2010-09-04"),
    ],
)
def test_dates(read, fields, published):
    assert read(f"@article{{k, title = {{T}}, {fields}}}")[0].published == published


@pytest.mark.parametrize(
    ("fields", "id"),
    [
        (r"doi = {https://doi.org/10.1000/A\_b--c}", "doi:10.1000/a_b--c"),
        ("doi = {https://doi-org.proxy.example.edu/10.1000/x}", "doi:10.1000/x"),
        ("journal = {arXiv preprint arXiv:1706.03762}", "arxiv:1706.03762"),
        ("journal = {CoRR}, volume = {abs/1706.03762}", "arxiv:1706.03762"),
        ("eprint = {1706.03762v5}, archivePrefix = {arXiv}", "arxiv:1706.03762"),
        ("eprint = {30922926}, eprinttype = {pubmed}", "pmid:30922926"),
        ("note = {Publisher: X\nPMID: 30922926}", "pmid:30922926"),
        (r"howpublished = {\url{https://arxiv.org/abs/1706.03762}}", "arxiv:1706.03762"),
        ("doi = {10.1000/own}, url = {https://doi.org/10.1000/other}", "doi:10.1000/own"),
    ],
)
def test_ids(read, fields, id):
    assert read(f"@article{{k, title = {{T}}, {fields}}}")[0].ids == (id,)


def test_names(read):
    names = "Pielke, Jr, Roger AND {Food and Drug Administration} and\nLi Wei and others"
    [paper] = read(f"@book{{k, title = {{T}}, author = {{{names}}}}}")
    assert paper.authors == ("Pielke Jr, Roger", "Food and Drug Administration", "Li Wei")


def test_strings_crossrefs_and_hand_editing(read):
    first, second, container = read(
        """Write to me@example.org (any time).
        @String{conf = "Workshop"}
        % @article{gone, title = {Commented out}}
        @comment{jabref-meta: title = {not one};}
        @InProceedings (same, TITLE = "G{\\"o}del " # conf # { notes}
           % a remark
           crossref = {W10} pages = 1--2,,)
        @article{same, title = {Second}, keywords = {a}, keywords = {b, c}, journal = jacm}
        @proceedings{w10, booktitle = conf # " 10", year = 2010}"""
    )
    assert (first.title, first.venue) == ("Gödel Workshop notes", "Workshop 10")
    assert (first.published, first.pages, first.types) == ("2010", "1-2", ("conference paper",))
    assert (second.keywords, second.venue) == (("a", "b, c"), "jacm")
    assert container.title == "Workshop 10"
    assert first.id != second.id


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ("@article{bad, title = {Never {closed}, year = 2000", "never closed"),
        ("@article{bad, title = {No end},", "cut short"),
        ("@article{bad, title {No sign}}", 'expected "name = {value}"'),
        ("@article{bad, author = {Wu, Y}}", '"bad" has no title'),
        ("article{bad, title = {No at sign}}", "outside any entry"),
    ],
)
def test_a_broken_entry_is_named_and_spoils_no_other(read, broken, cause):
    first, problem, last = read(f"@misc{{a, title={{A}}}}\n{broken}\n@misc{{title={{B}}}}")
    assert (first.title, last.title) == ("A", "B")
    assert isinstance(problem, Problem)
    assert problem.where.endswith("papers.txt:2")
    assert cause in problem.message
