"""The AUCs of fitted models and their differences, from a test table or over folds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rocwise.analyses.common.entries import Entry
from rocwise.analyses.common.estimate import Estimate, Test
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.compare.result import Comparison
from rocwise.analyses.curve.wording import auc_methods
from rocwise.analyses.differences.pairs import Pair
from rocwise.analyses.fit.curve import Found, with_stability
from rocwise.analyses.fit.figures import roc_curves
from rocwise.document import Document

_FOLD_SCOPE = (
    "The intervals of the AUCs and of their differences are for models trained as these were, on "
    "about {share:.0%} of the rows. They allow for chance in the held-out rows {allowed} "
    "the training rows. They do not allow for predictors or models chosen on these rows, or "
    "for another population."
)
_TEST_SCOPE = (
    "The intervals of the AUCs and of their differences are for these fitted models. They allow "
    "for chance in the test rows, but not for training again on other rows, or for predictors or "
    "models chosen on the test rows."
)


@dataclass(frozen=True, repr=False, eq=False)
class ModelComparison(Comparison):
    """A `Comparison` of fitted models. With `folds`, every AUC is a mean over them."""

    folds: int | None = None
    repeats: int | None = None

    @property
    def inflated(self) -> bool:
        """Whether the variances have the stability factor."""
        return bool(self.folds) and not self._contrasts.options.is_classic

    def _named(self, found: Found) -> Found:
        return with_stability(found) if self.inflated else found

    @cached_property
    def aucs(self) -> Mapping[str, Estimate]:
        """Each model's AUC with its interval."""
        return FrozenMapping({k: self._named(x) for k, x in self._contrasts.intervals.items()})

    @property
    def pairs(self) -> tuple[Pair, ...]:
        """Every pair of models, in the order given."""
        pairs = self._contrasts.pairs
        return tuple(replace(pair, difference=self._named(pair.difference)) for pair in pairs)

    @property
    def shown_pairs(self) -> tuple[Pair, ...]:
        return self.pairs if self._contrasts.shown_pairs else ()

    @property
    def overall(self) -> Test:
        """The test that all AUCs are equal."""
        return self._named(self._contrasts.overall)

    @property
    def scope(self) -> str:
        """What the intervals do and do not cover."""
        if not self.folds:
            return _TEST_SCOPE
        allowed = "and, approximately, in" if self.inflated else "but, by this method, not in"
        return _FOLD_SCOPE.format(share=1 - 1 / self.folds, allowed=allowed)

    def _notes(self) -> Iterator[str]:
        yield from (self.scope, *self.own_notes)

    def _entries(self) -> Iterator[Entry]:
        return (replace(x, sample="data" if self.folds else "test") for x in super()._entries())

    def _to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = super()._to_dict() | {"folds": self.folds, "repeats": self.repeats}
        for name, auc in self.aucs.items():
            found["curves"][name]["auc"] = auc.value
        return found

    def methods(self) -> list[str]:
        """Return the sentences on the AUCs, their intervals and their differences."""
        sentences = auc_methods(self.aucs.values())
        if self.folds:
            basis = (
                "each observation's mean held-out placement"
                if self.inflated
                else "the placements within each fold, averaged over any repeats"
            )
            sentences.insert(
                1,
                f"Each AUC is the mean over the folds, with variances and covariances from {basis} "
                "(LeDell et al. 2015).",
            )
        return list(dict.fromkeys(sentences + (super().methods() if len(self.curves) > 1 else [])))

    def _document(self) -> Document:
        document, first = super()._document(), next(iter(self.curves.values()))
        methods = [*self._names.sample(self.sample).methods(*first.marker.sizes), *self.methods()]
        curves = [(roc, self.aucs[name]) for name, roc in self.curves.items()]
        return replace(
            document,
            title="Comparison of models",
            methods=methods,
            figures=lambda: [roc_curves(curves, folded=bool(self.folds)), *document.figures()[1:]],
        )
