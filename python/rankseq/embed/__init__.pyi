from .estimator import StringEmbedding as StringEmbedding
from .quality import average_relative_error as average_relative_error
from .quality import distortion as distortion
from .quality import mean_squared_error as mean_squared_error
from .quality import neighbour_recall as neighbour_recall
from .quality import scale_factor as scale_factor
from .vectors import Vectors as Vectors
