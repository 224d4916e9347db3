"""The analyses that the command line and the page offer, in their order."""

from rocwise.analyses.adjusted.declaration import ADJUSTED
from rocwise.analyses.analyze.declaration import ANALYZE
from rocwise.analyses.compare.declaration import COMPARE
from rocwise.analyses.cutoff.declaration import CONFUSION
from rocwise.analyses.fit.declaration import FIT
from rocwise.analyses.grouped.declaration import GROUPED_AUC
from rocwise.analyses.interval.declaration import INTERVAL
from rocwise.analyses.multiclass.declaration import MULTICLASS
from rocwise.analyses.multilabel.declaration import MULTILABEL
from rocwise.analyses.plan.declaration import PLANS
from rocwise.analyses.readers.declaration import PLAN_READERS, READERS
from rocwise.analyses.risk.declaration import RISK
from rocwise.analyses.survival.declaration import SURVIVAL

ANALYSES = [
    ANALYZE,
    COMPARE,
    RISK,
    SURVIVAL,
    READERS,
    ADJUSTED,
    FIT,
    MULTICLASS,
    MULTILABEL,
    GROUPED_AUC,
    INTERVAL,
    CONFUSION,
    *PLANS,
    PLAN_READERS,
]
