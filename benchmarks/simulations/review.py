"""Further designs across the analyses, written down after the rules were settled."""

from simulations.standard import all_parts

DESIGNS = {
    "partial-auc": [((45, 400), 0.65, "narrow"), ((250, 35), 0.72, "wide")],
    "average-precision": [((40, 900), 0.9, "normal")],
    "paired": [((55, 55), (0.9, 0.86), 0.9, 1), ((18, 300), (0.78, 0.88), 0.4, 2)],
    "clusters-auc": [("60 geometric", "pure", 0.6, 0.93), ("15 of 10 to 80", "shared", 0.35, 0.85)],
    "clusters": [("60 geometric", "pure", 0.3, 0.75)],
    "weights-auc": [("two-phase", 1500, 0.1, 0.07, 0.82)],
    "risk": [(220, "overfitted", -1.8, 1.8)],
    "survival-auc": [(220, 0.15, 0.45, 1.8, "dropout 1.5"), (400, 0.4, 0.6, 1, "late recruits")],
    "survival-cutoff": [(260, 0.5, 0.4, 1.2, "competing")],
    "readers": [((35, 70), 4, "HL", 1.5, 1, "auc")],
    "adjusted": [((70, 220), "lognormal", 0.6)],
    "multiclass": [((15, 45, 90, 200), 0.93, 1.5)],
    "within-groups": [(35, 12, 0.8, 0.78, 0.4)],
}
_MODULES = ("areas", "differences", "designs", "risk", "survival", "readers", "adjusted")
_PARTS = all_parts(*_MODULES, "multiclass", "ml")
PARTS = {
    f"review-{name}": _PARTS[name]._replace(designs=designs, fresh=designs, quick=None)
    for name, designs in DESIGNS.items()
}
