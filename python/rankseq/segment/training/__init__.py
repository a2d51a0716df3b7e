"""Makes a gene model from a genome and its annotation."""

from rankseq.segment.training.accuracy import Accuracy
from rankseq.segment.training.tuning import TrainedModel, train_gene_model

__all__ = ["Accuracy", "TrainedModel", "train_gene_model"]
