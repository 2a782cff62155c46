"""Real exports through the command line."""

import json
import subprocess
import sys


def imported(library, *files):
    command = [sys.executable, "-c", "from citewalk.cli import main; main()", "import", *files]
    options = ["--library", library, "--no-vectors", "--format", "json"]
    report = json.loads(
        subprocess.run([*command, *options], capture_output=True, check=True).stdout
    )
    return report["added"], report["merged"], report["skipped"]


def test_the_same_work_from_several_vendors_becomes_one_record(shared_data, tmp_path):
    names = ("embase.ris", "endnote.ris", "zotero.ris", "zotero.csv")  # one search, four ways
    files = [shared_data / "exports" / name for name in names]
    assert imported(tmp_path / "library", *files) == (10, 30, 0)


def test_records_without_ids_merge_across_formats(save, tmp_path):
    title = "Why tired readers miss citations"
    save(f'@article{{a, title={{{title}}}, author={{Anna M{{\\"u}}ller}}, year=2020}}', "in/a.bib")
    save(f"TY  - JOUR\nTI  - {title}.\nA1  - Müller, A.\nPY  - 2020\nER  -\n", "in/b.ris")
    save(f"Title;Authors;Year\n{title.upper()};Muller A, Li B.;2020\n;Wu Y;2001\n", "in/c.csv")
    save("@article{a, title={Another paper under the same key}}", "in/d.bib")
    assert imported(tmp_path / "library", tmp_path / "in") == (2, 2, 1)
