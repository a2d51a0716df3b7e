"""The real trials and the rice genes, as the tests and the benchmarks take them."""

import pandas

import rankseq
from rankseq.breeding import read_obo


def read_trial(folder):
    """The rows that have all the traits that at least 95% of rows have, and those traits."""
    rows = pandas.read_csv(next(folder.glob("phenotypes.tsv*")), sep="\t", dtype={"line": str})
    traits = [name for name in rows.select_dtypes("number") if rows[name].notna().mean() >= 0.95]
    return rows.dropna(subset=traits), traits


def without_environments(rows, traits):
    erased = rows.groupby([name for name in ("env", "block") if name in rows])[traits].transform(
        lambda x: (x - x.mean()) / x.std()
    )
    return erased.assign(line=rows.line).dropna()


def read_folds(folder):
    return pandas.read_csv(folder / "lines.tsv", sep="\t", dtype=str).set_index("line").fold


def rice_labels(folder, column, obo):
    """By name, the genes of each term that has five and a parent; each gene's classes; and the curated ontology."""
    genes, curated = (
        pandas.read_csv(folder / "genes.tsv.gz", sep="\t").dropna(subset=[column, "interpro"]),
        read_obo(folder / obo),
    )
    by_term = genes.assign(term=genes[column].str.split(";")).explode("term").groupby("term").gene.agg(set)
    labels = {
        curated.term(term).labels[0]: own for term, own in by_term.items() if len(own) >= 5 and curated.parents(term)
    }
    return labels, dict(zip(genes.gene, genes.interpro.str.split(";"), strict=True)), curated


def rice_proteins(folder):
    """The proteins; the 191 traits that 20 of them have, with ancestors; their folds; and the ontology."""
    ontology, genes = read_obo(folder / "traits.obo"), pandas.read_csv(folder / "genes.tsv.gz", sep="\t", index_col=0)
    folds = pandas.read_csv(folder / "folds.tsv", sep="\t", index_col=0)
    proteins = {
        record.id: str(record.seq) for record in rankseq.io.read_records(folder / "proteins.fasta.gz", "protein")
    }
    own = (genes.traits[gene].split(";") for gene in folds.index)
    truth = pandas.DataFrame(
        {ontology.term(each).id: True for term in terms for each in (term, *ontology.ancestors(term))} for terms in own
    )
    truth = truth.notna().drop(columns="TO:0000387")
    splits = {"random": folds.fold_random.to_numpy(), "homology": folds.fold_homology.to_numpy()}
    return [proteins[gene] for gene in folds.index], truth.loc[:, truth.sum() >= 20], splits, ontology


#: As (ID, name, parent). A trait and a method have one name, and two more names differ only in punctuation.
NAMESAKES = [
    ("X:1", "angle", None),
    ("X:2", "method", None),
    ("X:3", "leaf angle", "X:1"),
    ("X:4", "leaf angle", "X:2"),
    ("X:5", "flag leaf angle", "X:3"),
    ("X:6", "NAD(P)H use", None),
    ("X:7", "NADPH use", None),
]


def write_obo(path, terms):
    stanzas = (f"\n[Term]\nid: {id}\nname: {name}\n" + f"is_a: {parent}\n" * bool(parent) for id, name, parent in terms)
    path.write_text("format-version: 1.4\n" + "".join(stanzas))
    return path
