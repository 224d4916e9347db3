"""`columns`: its options and command. The page shows the same when a file is opened."""

from rocwise.options import data
from rocwise.options.analysis import Analysis

COLUMNS = Analysis(
    command="columns",
    function="columns",
    title="Columns",
    purpose="What does a file hold, and which command analyses it?",
    groups={"File": data.FILE},
    examples=("patients.xlsx",),
    plots=False,
)
