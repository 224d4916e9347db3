"""How often a plan met its aim in simulated studies."""

from dataclasses import dataclass

from rocwise.analyses.common.result import Result
from rocwise.analyses.plan.figure import Design
from rocwise.core.errors import InputError, check_whole
from rocwise.document import Cell, Document, Facts, Interval, Provenance, Section
from rocwise.stats.cutoffs.proportions import wilson_limits
from rocwise.stats.inference.normal import critical_value
from rocwise.stats.planning.accuracy import Accuracy
from rocwise.stats.planning.allocation import Groups
from rocwise.stats.planning.goal import Goal
from rocwise.stats.planning.power import Power

LARGEST_SIMULATED_STUDY = 250_000
MOST_SIMULATED_SUBJECTS = 10**9


@dataclass(frozen=True, repr=False)
class Simulation(Result):
    """The outcome of `Plan.simulate`.

    Attributes
    ----------
    chance
        The share of the simulated studies that met the aim.
    low, high
        Its 95% interval, which reflects only the number of studies.
    studies, seed
        How many studies were simulated, and from which seed.
    aim
        What a study had to achieve, in words.
    """

    chance: float
    low: float
    high: float
    studies: int
    seed: int
    aim: str

    def to_section(self) -> Section:
        facts: list[tuple[str, Cell]] = [
            ("Aim", self.aim),
            ("Chance (95% CI)", Interval(self.chance, self.low, self.high)),
            ("Studies", f"{self.studies:,} (seed {self.seed})"),
        ]
        return Section("Simulation", [Facts(facts)])

    def to_document(self) -> Document:
        return Document(
            title="", sections=[self.to_section()], provenance=Provenance(seed=self.seed)
        )


def _studies(size: int, studies: int | None) -> int:
    if size > LARGEST_SIMULATED_STUDY:
        raise InputError(
            f"This plan has {size:,} subjects, and at most {LARGEST_SIMULATED_STUDY:,} can be "
            "simulated. Leave out the simulation, or check a smaller plan."
        )
    if studies is None:
        return min(10_000, max(400, 40_000_000 // size))
    most = min(10**6, MOST_SIMULATED_SUBJECTS // size)
    return check_whole("studies", studies, least=1, most=most)


def simulate(
    design: Design, groups: Groups, width: float | None, seed: int, studies: int | None
) -> Simulation:
    """Run the default analysis on simulated studies. `width` is None when the aim is a test."""
    seed = check_whole("seed", seed, least=0)
    # A table of counts costs the same to draw at any size.
    studies = _studies(1 if isinstance(design, Accuracy | Goal) else sum(groups), studies)
    if isinstance(design, Power | Goal):
        met = design.successes(*groups, studies, seed)
        aim = "the default test finds the effect"
        if isinstance(design, Goal):
            aim = "each exact test shows that its goal is beaten"
    else:
        assert width is not None
        met = design.successes(*groups, width, studies, seed)
        interval = "each default" if isinstance(design, Accuracy) else "the default"
        aim = f"{interval} interval is no wider than {width:.4g}"
    if not isinstance(design, Accuracy | Goal):
        scores = design.scores
        paired = f", correlation {scores.correlation:.3g}" if len(scores.aucs) == 2 else ""
        aim += f", on normal scores (SD ratio {scores.sd_ratio:.3g}{paired})"
    if design.allocation.cohort:
        aim += ", with a random number of positives"
    low, high = wilson_limits(met / studies, studies, critical_value(0.95))
    return Simulation(met / studies, low, high, studies, seed, aim)
