from .result import Actuators as Actuators
from .search import find_actuators as find_actuators
