"""Who was analysed and who was left out."""

from dataclasses import dataclass

from rocwise.data.account import RowAccount
from rocwise.document import Cell, Provenance


@dataclass(frozen=True)
class Sample(RowAccount):
    """The rows of an analysis, described, with the name of the outcome and of its classes."""

    truth: str
    positive: str
    negative: str

    @classmethod
    def of(cls, account: RowAccount, truth: str, positive: str, negative: str) -> "Sample":
        return cls(truth, positive, negative, **vars(account))

    def provenance(self, seed: int | None = None, test: RowAccount | None = None) -> Provenance:
        """Return the files that were read and the rows that were dropped, also of a test table."""
        tables: dict[str, RowAccount] = {"": self}
        if test is not None:
            tables[" in the test table"] = test
        return Provenance(
            seed=seed,
            inputs=[file for table in tables.values() for file in table.inputs],
            tables=[each.table for each in tables.values() if each.table],
            dropped=[
                (each.reason + where, each.rows)
                for where, table in tables.items()
                for each in table.exclusions
                if len(each.rows)
            ],
        )

    def facts(self, n_positive: int, n_negative: int) -> list[tuple[str, Cell]]:
        return [
            ("Outcome", self.truth),
            ("Positive class", f"{self.positive} (n = {n_positive:,})"),
            ("Negative class", f"{self.negative} (n = {n_negative:,})"),
            *self.design_facts(),
        ]

    def design_facts(self) -> list[tuple[str, Cell]]:
        design = {
            "Subjects per row": self.frequency,
            "Sampling weights": self.sample_weight,
            "Clusters": self.cluster,
        }
        facts: list[tuple[str, Cell]] = [(label, name) for label, name in design.items() if name]
        return [*facts, ("Rows dropped", self.n_dropped)]

    def methods(self, n_positive: int, n_negative: int) -> list[str]:
        return [
            f"The analysis had {n_positive:,} positive ({self.truth}: {self.positive}) and "
            f"{n_negative:,} negative ({self.truth}: {self.negative}) observations.",
            *self.design_methods(),
        ]

    def exclusion_sentence(self) -> str:
        reasons = "; ".join(f"{each.count:,} where {each.reason}" for each in self.exclusions)
        if not reasons:
            return "No row was left out."
        return f"Rows were left out, with no imputation: {reasons}."

    def design_methods(self) -> list[str]:
        return [self.exclusion_sentence(), *self.sampling_methods()]

    def sampling_methods(self) -> list[str]:
        sentences = []
        if self.sample_weight:
            sentences.append(f"Rows were weighted by {self.sample_weight}.")
        if self.cluster:
            sentences.append(f"Variances allow for clustering by {self.cluster}.")
        if self.sample_weight or self.cluster:
            sentences.append("Proportions use effective sample sizes (Korn and Graubard 1998).")
        return sentences
