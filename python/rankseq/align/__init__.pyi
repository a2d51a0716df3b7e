from .aligner import Aligner as Aligner
from .aligner import Format as Format
from .aligner import Mode as Mode
from .alignment import Alignment as Alignment
from .summary import AlignSummary as AlignSummary
from .trace import AlignTrace as AlignTrace
