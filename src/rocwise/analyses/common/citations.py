"""The references of a methods paragraph. Cite a paper of `papers.txt` as `(Wilson 1927)`."""

from collections.abc import Iterable
from pathlib import Path


def cited_in(sentences: Iterable[str]) -> tuple[str, ...]:
    """Return the references of the papers that the sentences cite, in alphabetical order."""
    text = " ".join(sentences)
    lines = Path(__file__).with_name("papers.txt").read_text(encoding="utf-8").splitlines()
    papers = (line.split(" | ") for line in lines)
    return tuple(sorted(reference for name, reference in papers if name in text))
