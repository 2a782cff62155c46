"""Gathers the names that `citewalk` exports."""

from citewalk._api.importing import import_papers as import_papers
from citewalk._api.importing import import_papers_async as import_papers_async
from citewalk._api.runs import StoredRun as StoredRun
from citewalk._api.runs import list_runs as list_runs
from citewalk._api.runs import open_run as open_run
from citewalk._api.searching import find_papers as find_papers
from citewalk._api.searching import find_papers_async as find_papers_async
from citewalk.core.errors import CitewalkError as CitewalkError
from citewalk.core.errors import UsageError as UsageError
from citewalk.core.paper import Paper as Paper
from citewalk.library.importing import ImportReport as ImportReport
from citewalk.search.exporting import export as export
from citewalk.search.result import RankedPaper as RankedPaper
from citewalk.search.result import Result as Result
