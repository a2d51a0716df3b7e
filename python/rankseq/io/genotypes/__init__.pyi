from .dosages import Dosages as Dosages
from .markers import Markers as Markers
from .model import Genotypes as Genotypes
from .read import GenotypesLike as GenotypesLike
from .read import as_genotypes as as_genotypes
from .read import read_genotypes as read_genotypes
