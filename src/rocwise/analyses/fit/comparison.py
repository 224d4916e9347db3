"""The AUCs of fitted models and their differences, from a test table or over folds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rocwise.analyses.common.auc_estimates import default_estimate
from rocwise.analyses.common.citations import cited_in
from rocwise.analyses.common.estimate import Estimate, Test
from rocwise.analyses.common.result import FrozenMapping
from rocwise.analyses.compare.pairs import Pair
from rocwise.analyses.compare.result import Comparison, capped
from rocwise.analyses.curve.wording import auc_methods
from rocwise.analyses.fit.curve import over_folds
from rocwise.analyses.fit.figures import roc_curves
from rocwise.document import Document

_FOLD_SCOPE = (
    "The intervals of the AUCs and of their differences are for models trained as these were, on "
    "about {share:.0%} of the rows. They allow for chance in the held-out rows and, approximately, "
    "in the training rows. They do not allow for predictors or models chosen on these rows, or "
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

    def _named(self, method: str) -> str:
        return over_folds(method) if self.folds else method

    def _renamed(self, estimate: Estimate) -> Estimate:
        return replace(estimate, method=self._named(estimate.method))

    @cached_property
    def aucs(self) -> Mapping[str, Estimate]:
        """Each model's AUC with its interval."""
        level, evidence = self._contrasts.options.level, self._contrasts.terms
        return FrozenMapping(
            {name: self._renamed(default_estimate(each, level)) for name, each in evidence.items()}
        )

    @property
    def pairs(self) -> tuple[Pair, ...]:
        """Every pair of models, in the order given."""
        pairs = self._contrasts.pairs
        return tuple(replace(pair, difference=self._renamed(pair.difference)) for pair in pairs)

    @property
    def overall(self) -> Test:
        """The test that all AUCs are equal."""
        test = self._contrasts.overall
        return replace(test, method=self._named(test.method))

    @property
    def scope(self) -> str:
        """What the intervals do and do not cover."""
        return _FOLD_SCOPE.format(share=1 - 1 / self.folds) if self.folds else _TEST_SCOPE

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader of these numbers should know."""
        return capped([*self.sample.notes, self.scope, *self.own_notes])

    @property
    def _plain(self) -> Comparison:
        """The same numbers, under the plain names of their methods."""
        return Comparison(self.curves, None, self._contrasts, self.sample)

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = super().to_dict() | {"folds": self.folds, "repeats": self.repeats}
        for name, auc in self.aucs.items():
            found["curves"][name]["auc"] = auc.value
        return found

    def methods(self) -> list[str]:
        """Return the sentences on the AUCs, their intervals and their differences."""
        plain = self._plain
        sentences = auc_methods(plain.aucs.values())
        if self.folds:
            sentences.append(
                "Each AUC is the mean over the folds, with variances and covariances from each "
                "observation's mean held-out placement (LeDell et al. 2015). To allow for "
                "training, each was multiplied by rocwise's stability factor, which grows with "
                "the disagreement among the folds' models, up to a correction for the overlap of "
                "their training sets (Nadeau and Bengio 2003)."
            )
        return sentences + (plain.methods() if len(self.curves) > 1 else [])

    def to_document(self) -> Document:
        document, first = self._plain.to_document(), next(iter(self.curves.values()))
        methods = [*self.sample.methods(first.n_positive, first.n_negative), *self.methods()]
        curves = [(roc, self.aucs[name]) for name, roc in self.curves.items()]
        return replace(
            document,
            title="Comparison of models",
            notes=self.notes,
            methods=methods,
            references=cited_in(methods),
            figures=lambda: [roc_curves(curves, folded=bool(self.folds)), *document.figures()[1:]],
            provenance=self.provenance,
        )
