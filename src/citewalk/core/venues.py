"""Journals and conferences, under the several names that each goes by."""

import re
from functools import lru_cache

from citewalk.core.text import content_words, words

_KNOWN = """NeurIPS = NIPS = Neural Information Processing Systems
ICML = International Conference on Machine Learning
ICLR = International Conference on Learning Representations
ACL = Annual Meeting of the Association for Computational Linguistics
NAACL = North American Chapter of the Association for Computational Linguistics
EACL = European Chapter of the Association for Computational Linguistics
TACL = Transactions of the Association for Computational Linguistics
EMNLP = Empirical Methods in Natural Language Processing
COLING = International Conference on Computational Linguistics
CVPR = Conference on Computer Vision and Pattern Recognition
ICCV = International Conference on Computer Vision
ECCV = European Conference on Computer Vision
IJCAI = International Joint Conference on Artificial Intelligence
KDD = SIGKDD = Conference on Knowledge Discovery and Data Mining
SIGIR = Research and Development in Information Retrieval
WSDM = Web Search and Data Mining
CIKM = Conference on Information and Knowledge Management
CHI = Human Factors in Computing Systems
AISTATS = Artificial Intelligence and Statistics
UAI = Uncertainty in Artificial Intelligence
COLT = Conference on Learning Theory
CoRL = Conference on Robot Learning
ICRA = International Conference on Robotics and Automation
IROS = Intelligent Robots and Systems
MICCAI = Medical Image Computing and Computer Assisted Intervention
ICASSP = Acoustics, Speech and Signal Processing
ICSE = International Conference on Software Engineering
JMLR = Journal of Machine Learning Research
TMLR = Transactions on Machine Learning Research
TPAMI = Transactions on Pattern Analysis and Machine Intelligence
NEJM = New England Journal of Medicine
JAMA = Journal of the American Medical Association
BMJ = British Medical Journal
PNAS = Proceedings of the National Academy of Sciences
PRL = Physical Review Letters
Cochrane = Cochrane Database of Systematic Reviews"""
_OF_ONE_NAME = """AAAI COLM ECIR RecSys Interspeech SIGGRAPH SIGMOD VLDB SIGCOMM OSDI SOSP NSDI STOC
FOCS PLDI POPL CSCW WACV LREC FAccT MLSys Lancet eLife arXiv bioRxiv medRxiv"""
_NAMES = {
    " ".join(words(name)): names
    for names in (line.split(" = ") for line in (*_KNOWN.splitlines(), *_OF_ONE_NAME.split()))
    for name in names
}
_PREPRINT_SERVER = re.compile(r"\b(?:arxiv|corr|biorxiv|medrxiv|ssrn)\b", re.IGNORECASE)
_MEETING = frozenset({"proceedings", "proc", "conference", "conf", "symposium", "workshop"})


def is_known_venue(name: str) -> bool:
    return " ".join(words(name)).removeprefix("the ") in _NAMES


def is_preprint_server(venue: str) -> bool:
    return bool(_PREPRINT_SERVER.search(venue))


@lru_cache(maxsize=4096)
def names_venue(wanted: str, venue: str) -> bool:
    """Whether a record's `venue` is the one wanted. "Nature" is not "Nature Physics"."""
    key = " ".join(words(wanted)).removeprefix("the ")
    bare = content_words(re.sub(r"\(.*?\)|\s[:=]\s.*", "", venue))
    whole = content_words(venue)
    for name in _NAMES.get(key, [wanted]):
        parts = content_words(name)
        if not parts:
            continue
        # A meeting's name comes wrapped in its number, place and publisher.
        is_acronym = len(parts) == 1 and sum(map(str.isupper, name)) > 1
        is_wrapped = is_acronym and name not in ("JAMA", "BMJ")
        is_wrapped |= len(parts) > 2 and (key in _NAMES or not _MEETING.isdisjoint(whole))
        if _alike(parts, bare) or (is_wrapped and _holds(whole, parts)):
            return True
    return len(bare) > 2 and key == "".join(word[0] for word in bare)


def _alike(parts: list[str], others: list[str]) -> bool:
    """Word for word, where either may be cut short as in "N Engl J Med"."""
    if len(parts) != len(others) or len(parts) == 1:
        return parts == others
    return all(a.startswith(b) or b.startswith(a) for a, b in zip(parts, others, strict=True))


def _holds(venue: list[str], parts: list[str]) -> bool:
    return any(_alike(parts, venue[at : at + len(parts)]) for at in range(len(venue)))
