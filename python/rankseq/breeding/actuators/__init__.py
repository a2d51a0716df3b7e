"""Actuators: the external factors that make the same input behave differently."""

from rankseq.breeding.actuators.result import Actuators
from rankseq.breeding.actuators.search import find_actuators

__all__ = ["Actuators", "find_actuators"]
