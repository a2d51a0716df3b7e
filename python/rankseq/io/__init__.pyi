from .genotypes.read import read_genotypes as read_genotypes
from .phenotypes import read_phenotypes as read_phenotypes
from .records import iter_records as iter_records
from .records import read_records as read_records
from .strings import read_strings as read_strings
from .trees import read_tree as read_tree
