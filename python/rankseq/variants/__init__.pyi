from .genotypes import Genotypes as Genotypes
from .genotypes import Markers as Markers
from .genotypes import read_genotypes as read_genotypes
