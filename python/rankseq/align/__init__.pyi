from .aligner import Aligner as Aligner
from .aligner import AlignmentFormat as AlignmentFormat
from .aligner import AlignMode as AlignMode
from .alignment import Alignment as Alignment
from .summary import AlignSummary as AlignSummary
from .trace import AlignTrace as AlignTrace
