from .local_rank import lrd as lrd
from .local_rank import lrd_halves as lrd_halves
from .metrics import METRICS as METRICS
from .metrics import Metric as Metric
from .metrics import cdist as cdist
