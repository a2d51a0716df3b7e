"""Search, classification and clustering, of strings and of objects described by features."""

from typing import TYPE_CHECKING

from rankseq.lazy import on_first_use
from rankseq.retrieve.matches import Matches, search

if TYPE_CHECKING:
    from rankseq.retrieve.clusters import Clusters, cluster
    from rankseq.retrieve.estimator import NeighbourClassifier
    from rankseq.retrieve.features import Features, read_features
    from rankseq.retrieve.votes import Predictions, classify, cross_validate

__all__ = [
    "Clusters",
    "Features",
    "Matches",
    "NeighbourClassifier",
    "Predictions",
    "classify",
    "cluster",
    "cross_validate",
    "read_features",
    "search",
]
__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "clusters": "Clusters cluster",
        "estimator": "NeighbourClassifier",
        "features": "Features read_features",
        "votes": "Predictions classify cross_validate",
    },
)
