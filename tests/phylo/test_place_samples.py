import io
import pickle
import random

import biom
import numpy
import pandas
import pytest
import skbio
from Bio.Seq import reverse_complement
from synthetic import dna, mutate, write_fasta

from rankseq import InputError, InputWarning
from rankseq.phylo import place_samples

COUNTS = {"field": [30, 0, 5, 0], "forest": [1, 8, 0, 20], "marsh": [0, 0, 9, 9]}


@pytest.fixture
def survey(tmp_path):
    """The arguments for four references, and a folder of samples that consist of them."""
    rng = random.Random(4)
    root = dna(rng, 800)
    left, right = (mutate(rng, root, 0.06, indels=0) for _ in range(2))
    tips = {name: mutate(rng, left if name < "c" else right, 0.04, indels=0) for name in "abcd"}
    (tmp_path / "tree.nwk").write_text("((a:1,b:2):3,(c:4,d:5):6);")
    (tmp_path / "taxa.tsv").write_text("id\tfamily\tgenus\na\tF\tA\nb\tF\tB\nc\tG\tC\nd\tG\tD\n")
    (tmp_path / "reads").mkdir()
    for sample, counts in COUNTS.items():
        reads = {f"{tip};size={count}": tips[tip] for tip, count in zip(tips, counts, strict=True) if count}
        write_fasta(tmp_path / f"reads/{sample}.fa", reads | {"stranger;size=2": dna(rng, 200)})
    return tmp_path / "tree.nwk", tips, tmp_path / "reads"


@pytest.mark.parametrize("nearest", [False, True])
def test_distances_of_reads_at_the_tips_are_weighted_unifrac(survey, nearest):
    found = place_samples(*survey, nearest=nearest)
    tree = skbio.TreeNode.read(io.StringIO(found.backbone.tree.newick))
    expected = skbio.diversity.beta_diversity("weighted_unifrac", list(COUNTS.values()), taxa=list("abcd"), tree=tree)
    assert found.distances.values == pytest.approx(expected.data, rel=1e-4)
    assert found.to_frame()[["leads_to", "field"]].to_numpy().tolist() == [["a", 30], ["d", 0], ["c", 5], ["b", 0]]
    points = skbio.stats.ordination.pcoa(expected).samples.to_numpy()[:, :2]
    assert numpy.abs(found.ordination().to_numpy()) == pytest.approx(numpy.abs(points), rel=1e-3)


def test_one_command_gives_the_table_as_tsv_and_biom_the_distances_and_a_report(cli, survey, tmp_path):
    write_fasta(tmp_path / "refs.fa", survey[1])
    given = ["place", "tree.nwk", "refs.fa", "--samples", "reads", "--taxonomy", "taxa.tsv"]
    done = cli(*given, "--biom", "counts.biom", "--distances", "unifrac.tsv", "--report", "samples.html")
    table = pandas.read_csv(io.StringIO(done.stdout), sep="\t", index_col="taxon").sort_index()
    assert table[list(COUNTS)].to_dict("list") == COUNTS
    assert table["lineage"].tolist() == ["F; A", "F; B", "G; C", "G; D"]
    assert "82 of 88 reads placed" in done.stderr
    loaded = biom.load_table(str(tmp_path / "counts.biom"))
    assert loaded.to_dataframe(dense=True).sort_index().to_dict("list") == COUNTS
    assert loaded.metadata("family:G;genus:D", "observation")["taxonomy"] == ["G", "D"]
    assert skbio.DistanceMatrix.read(
        io.StringIO((tmp_path / "unifrac.tsv").read_text().removeprefix("genome"))
    ).ids == tuple(COUNTS)
    assert "38% A, 35% D, 17% C" in (tmp_path / "samples.html").read_text()
    for unused in (["--graft", "g.nwk"], ["reads/field.fa"], ["-o", "reads.jplace"]):
        cli(*given, *unused, status=2)
    cli("place", "tree.nwk", "refs.fa", "reads/field.fa", "--distances", "unifrac.tsv", status=2)


def test_mates_count_once_lanes_add_up_and_an_empty_sample_has_no_distances(survey):
    tree, tips, folder = survey
    for lane in (1, 2):
        write_fasta(folder / f"pond_S1_L00{lane}_R1_001.fa", {"pair": tips["b"][:300]})
        write_fasta(folder / f"pond_S1_L00{lane}_R2_001.fa", {"pair": reverse_complement(tips["b"][500:])})
    (folder / "blank.fq").touch()
    with pytest.warns(InputWarning, match="no read that belongs.*blank"):
        found = pickle.loads(pickle.dumps(place_samples(tree, tips, folder)))
    assert found.to_frame().set_index("leads_to")[["pond", "blank"]].loc["b"].tolist() == [2, 0]
    assert found.distances.rows == [*COUNTS, "pond"]
    assert "5 samples have 84 reads" in found.page().html()
    with pytest.raises(InputError, match="also an input"):
        found.write(folder / "field.fa")
