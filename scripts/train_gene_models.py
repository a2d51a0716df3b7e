"""Makes the shipped gene models from the training regions in a folder: python scripts/train_gene_models.py FOLDER"""

import sys
from pathlib import Path

from rankseq.segment import train_gene_model

DATA = Path(__file__).parent.parent / "python" / "rankseq" / "data"

for name, region in (("arabidopsis", "ath_train"), ("rice", "osa_train")):
    model = train_gene_model(Path(sys.argv[1], f"{region}.fa.gz"), Path(sys.argv[1], f"{region}.gff3.gz"))
    model.save(DATA / f"{name}.rsg")
    print(f"{name}: {model.describe()}")
