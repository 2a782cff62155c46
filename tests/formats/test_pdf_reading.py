import ctypes
import io

import pypdfium2 as pdfium

from citewalk.core.paper import Reference


def pdf_of(*pages, stamp=""):
    """Each page is a list of (type size, text). `stamp` runs up the first one's margin."""
    document = pdfium.PdfDocument.new()
    for number, lines in enumerate(pages):
        page = document.new_page(600, 800)
        placed = []
        for row, (size, text) in enumerate(lines):
            base, _, rest = text.partition("^")  # raises one digit, after 11 letters
            placed.append((size, base, (1, 0, 0, 1, 60, 760 - 22 * row)))
            if rest:
                placed.append((size * 0.7, rest[0], (1, 0, 0, 1, 117, 764 - 22 * row)))
                placed.append((size, rest[1:], (1, 0, 0, 1, 121, 760 - 22 * row)))
        if stamp and number == 0:
            placed.append((20, stamp, (0, 1, -1, 0, 30, 50)))
        for size, text, matrix in placed:
            item = pdfium.raw.FPDFPageObj_NewTextObj(document, b"Helvetica", size)
            letters = ctypes.create_string_buffer(f"{text}\0".encode("utf-16-le"))
            pdfium.raw.FPDFText_SetText(item, ctypes.cast(letters, pdfium.raw.FPDF_WIDESTRING))
            pdfium.raw.FPDFPageObj_Transform(item, *matrix)
            pdfium.raw.FPDFPage_InsertObject(page, item)
        page.gen_content()
    saved = io.BytesIO()
    document.save(saved)
    return saved.getvalue()


FRONT = [
    (22, "Sleep Letters"),
    (16, "Why Tired Readers"),
    (16, "Miss Citations"),
    (11, "Yi Wu1, Pia van Dam2"),
    (10, "University of Somewhere"),
    (11, "Abstract"),
    (10, "We asked two hundred readers to follow refer-"),
    (10, "ences late at night, and most of them did not."),
    (11, "1 Introduction"),
    (10, "This was first seen in an earlier study, doi:10.1000/earlier, of mice."),
]
BACK = [
    (11, "References"),
    (9, '[1] A. Ng, "Reading without any sleep," Sleep, 2001. https://doi.org/10.1000/'),
    (9, "s41-020"),
    (9, '[2] B. Ho, "Attention in tired readers," arXiv preprint arXiv:1706.03762, 2017.'),
]


def test_a_preprint(read):
    [paper] = read(pdf_of(FRONT, BACK, stamp="arXiv:2101.00001v2 [cs.IR] 5 Mar 2022"))
    assert (paper.ids, paper.published) == (("arxiv:2101.00001",), "2021-01")
    assert paper.title == "Why Tired Readers Miss Citations"
    assert paper.authors == ("Yi Wu", "Pia van Dam")
    assert paper.abstract == (
        "We asked two hundred readers to follow references late at night, and most of them did not."
    )
    assert paper.references == (
        Reference("doi:10.1000/s41-020", "Reading without any sleep"),
        Reference("arxiv:1706.03762", "Attention in tired readers"),
    )


def test_only_a_doi_in_the_imprint_is_the_papers_own(read):
    [paper] = read(pdf_of([*FRONT, (8, "Published 2020. https://doi.org/10.1000/own")], BACK))
    assert (paper.ids, paper.published) == (("doi:10.1000/own",), "2020")
    assert read(pdf_of(FRONT + BACK))[0].id.startswith("local:")


def test_a_scan_and_a_damaged_file_are_named(read):
    assert "Run OCR" in read(pdf_of([]))[0].message
    assert "damaged" in read(pdf_of(FRONT)[:200])[0].message


def test_a_bibliography_with_no_heading_and_only_that_counts_as_cited(read):
    after = [(11, "Data availability"), (9, "The data are at https://doi.org/10.5061/dryad.1")]
    [paper] = read(pdf_of(FRONT, BACK[1:] + after))
    assert [entry.id for entry in paper.references] == ["doi:10.1000/s41-020", "arxiv:1706.03762"]
    steps = [(10, "1. Wake the readers."), (10, "2. Ask them, as doi:10.1000/earlier did.")]
    assert read(pdf_of(FRONT + steps))[0].references == ()


def test_a_power_of_ten(read):
    [paper] = read(pdf_of([*FRONT[:6], (10, "We found 10^5 shoots on each of 105 plots.")]))
    assert paper.abstract == "We found 10^5 shoots on each of 105 plots."
