"""Ask the loader for an outcome and scores."""

from collections.abc import Mapping, Sequence

from rocwise.core.errors import InputError
from rocwise.data.engines.detect import beyond_memory
from rocwise.data.load import read_rows
from rocwise.data.names import name_key
from rocwise.data.request import DataOptions, DataRequest, Need, Spec, needs_of
from rocwise.samples.dataset import Dataset
from rocwise.samples.memory import COUNT_OPTIONS, in_memory


def _count_needs(counts: tuple[Spec, Spec], truth: Spec, options: DataOptions) -> list[Need]:
    for option, spec in zip(COUNT_OPTIONS, counts, strict=True):
        if spec is None:
            raise InputError(f"A table of counts needs `{option}` as well.", option)
    given = {**options, "truth": truth}
    for option in ("truth", "positive", "negative", "frequency"):
        if given.get(option) is not None:
            raise InputError(f"A table of counts has no use for `{option}`. Leave it out.", option)
    first, second = counts
    if isinstance(first, str) and isinstance(second, str) and name_key(first) == name_key(second):
        raise InputError(
            f"`positive_counts` and `negative_counts` are both {counts[0]!r}. Name a column for "
            "each.",
            "negative_counts",
        )
    return [Need(option, "count", spec) for option, spec in zip(COUNT_OPTIONS, counts, strict=True)]


def request_for(
    truth: Spec,
    scores: Mapping[str, Spec],
    options: DataOptions,
    by: "Spec | Mapping[str, Spec]" = None,
    counts: tuple[Spec, Spec] = (None, None),
    stacked: Sequence[str] = (),
) -> DataRequest:
    """Ask for these columns. A table of `counts` of positives and negatives has no `truth`."""
    needs = needs_of("score", "score", scores)
    if counts[0] is not None or counts[1] is not None:
        needs += _count_needs(counts, truth, options)
    else:
        needs.insert(0, Need("truth", "outcome", truth))
    if isinstance(by, Mapping):
        needs += needs_of("by", "group", by)
    elif by is not None:
        needs.append(Need("by", "group", by))
    return DataRequest(needs, options, stacked)


def load_dataset(
    truth: Spec,
    scores: Mapping[str, Spec],
    options: DataOptions,
    *,
    by: "Spec | Mapping[str, Spec]" = None,
    counts: tuple[Spec, Spec] = (None, None),
    stacked: Sequence[str] = (),
) -> Dataset:
    """Load the rows into memory or, if they are lazy or too many, read them in parts."""
    request = request_for(truth, scores, options, by, counts, stacked)
    if kind := beyond_memory(request):
        from rocwise.samples.in_parts.dataset import in_parts

        return in_parts(request, kind)
    return in_memory(read_rows(request))
