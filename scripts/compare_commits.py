"""Runs the demo and the aligner's benchmarks with two versions of rankseq, and reports every record that differs.

    python -m scripts.compare_commits main               # main against this working tree, which must be built
    python -m scripts.compare_commits v0.1.0 HEAD --only pairs long

A version is a commit, which is built once and kept, or the folder of a source tree that is built already.
The exit status is 1 if a record differs.
"""

import argparse
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import diverged, genomes
from benchmarks.harness import DATA, ROOT, WORK, made
from benchmarks.real_reads import SETS, reference_of
from benchmarks.simulate import wgsim
from benchmarks.survey import inputs
from benchmarks.survey.reads import long_reads

KEPT = WORK / "compare"
EXTENSION = "python/rankseq/_core.abi3.so"
SAM_FIELDS = ["QNAME", "FLAG", "RNAME", "POS", "MAPQ", "CIGAR", "RNEXT", "PNEXT", "TLEN", "SEQ", "QUAL"]

#: The name of an output, and the arguments of the command that writes it.
Jobs = Iterator[tuple[str, str]]
#: The lines of a file, grouped by their first field. A read's SAM records are thus one entry.
Records = dict[str, list[str]]


def real_pairs(name: str) -> str:
    return " ".join(shlex.quote(f"{DATA}/reads/{name}/reads_{mate}.fq.gz") for mate in (1, 2))


def demo() -> Jobs:
    yield "demo", "demo"


def single() -> Jobs:
    for reference in (genomes.ecoli(), genomes.chr2r(), inputs.tandem()):
        yield f"single_{reference}.sam", f"align {reference} {wgsim(reference, 50_000)[0]}"


def pairs() -> Jobs:
    for reference in (genomes.chr2r(), inputs.tandem()):
        yield f"pairs_{reference}.sam", f"align {reference} {' '.join(wgsim(reference, 50_000))}"
    for name in SETS if DATA.exists() else []:
        yield f"pairs_{name}.sam", f"align --circular {reference_of(name)} {real_pairs(name)}"


def long() -> Jobs:
    for reference in (genomes.chr2r(), inputs.tandem()):
        yield f"long_{reference}.paf", f"align {reference} {long_reads(reference, 200)}"
    for name in ("moth_mito_hifi", "human_mito_nanopore") if DATA.exists() else []:
        reads = shlex.quote(str(next((DATA / "reads" / name).glob("reads.*"))))
        yield f"long_{name}.sam", f"align --circular {reference_of(name)} {reads}"
        yield f"long_sensitive_{name}.sam", f"align --mode sensitive {genomes.mitogenome()} {reads}"


def sensitive() -> Jobs:
    for reference in (genomes.mitogenome(), genomes.ecoli()):
        reads = diverged.simulated(reference, diverged.RATES, transitions=0.6)
        yield f"sensitive_{reference}.sam", f"align --mode sensitive {reference} {reads}"
    if DATA.exists():
        yield "sensitive_pairs.sam", f"align --mode sensitive {genomes.plastome()} {real_pairs(SETS[1])}"


def exact() -> Jobs:
    reads = diverged.simulated(genomes.mitogenome(), diverged.RATES, transitions=0.6)
    sample = made(f"{reads}.tenth.fq", f"awk 'int((NR - 1) / 4) % 10 == 0' {reads} > {reads}.tenth.fq")
    yield "exact.sam", f"align --mode exact {genomes.mitogenome()} {sample}"


SUITES: dict[str, Callable[[], Jobs]] = {
    suite.__name__: suite for suite in (demo, single, pairs, long, sensitive, exact)
}


def built_tree(version: str) -> Path:
    """The folder of a version's sources, with its extension module built."""
    if Path(version).is_dir():
        if not (Path(version) / EXTENSION).exists():
            sys.exit(f"error: {version} has no {EXTENSION}. Build it, or name a commit")
        return Path(version).resolve()
    git = ["git", "-C", str(ROOT)]
    found = subprocess.run([*git, "rev-parse", "-q", "--verify", f"{version}^{{commit}}"], capture_output=True)
    if found.returncode:
        sys.exit(f"error: {version} is neither a folder nor a commit")
    commit = found.stdout.decode().strip()
    tree = KEPT / commit
    if not (tree / EXTENSION).exists():
        tree.mkdir(parents=True, exist_ok=True)
        sources = subprocess.check_output([*git, "archive", commit])
        # Commits share a target folder, so -m dates the files now, which makes Cargo compile them.
        subprocess.run(["tar", "-xm"], input=sources, cwd=tree, check=True)
        build = ["cargo", "build", "--release", "-p", "rankseq-bindings", "--target-dir", str(KEPT / "target")]
        settings = {"PYO3_PYTHON": sys.executable, "PYO3_BUILD_EXTENSION_MODULE": "1"}
        subprocess.run(build, cwd=tree, env=os.environ | settings, check=True)
        shutil.copy(KEPT / "target/release/lib_core.so", tree / EXTENSION)
    return tree


def output_of(tree: Path, name: str, arguments: str) -> Path:
    """Runs a job, unless the same code has run it before."""
    code = [tree / EXTENSION, *sorted((tree / "python").rglob("*.py"))]
    fingerprint = hashlib.sha256(repr([arguments, *((path, path.stat().st_mtime_ns) for path in code)]).encode())
    folder = KEPT / "outputs" / hashlib.sha256(bytes(tree)).hexdigest()[:12]
    output, stamp = folder / name, folder / f"{name}.stamp"
    if not stamp.exists() or stamp.read_text() != fingerprint.hexdigest():
        folder.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(output, ignore_errors=True)
        command = [sys.executable, "-m", "rankseq", *shlex.split(arguments), "-o", str(output)]
        done = subprocess.run(
            command, cwd=WORK, env=os.environ | {"PYTHONPATH": str(tree / "python")}, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"error: with {tree}, 'rankseq {arguments}' failed:\n{done.stderr[-2000:]}")
        stamp.write_text(fingerprint.hexdigest())
    return output


def records_of(path: Path) -> Records:
    """A file that is not text is one record. A missing file has none."""
    content = path.read_bytes() if path.exists() else b""
    if b"\0" in content:
        return {"": [f"binary, with SHA-256 {hashlib.sha256(content).hexdigest()}"]}
    records = defaultdict(list)
    for line in content.decode(errors="replace").splitlines():
        # This line quotes the command, with the path of the output.
        if not line.startswith("@PG\t"):
            records[line.partition("\t")[0]].append(line)
    return records


def changed_sam_fields(before: list[str], after: list[str]) -> set[str]:
    if len(before) != len(after):
        return {"number of records"}
    lines = zip(before, after, strict=True)
    fields = (zip([*SAM_FIELDS, "tags"], old.split("\t", 11), new.split("\t", 11), strict=False) for old, new in lines)
    return {name for line in fields for name, old, new in line if old != new}


def report(name: str, before: Path, after: Path, show: int | None) -> int:
    """Prints the records that differ between two files, and returns how many they are."""
    old, new = records_of(before), records_of(after)
    changed = [key for key in old | new if old.get(key) != new.get(key)]
    if not changed and list(old) != list(new):
        print(f"{name}: the same records in another order")
        return 1
    summary = f"{name}: {len(changed):,} of {len(old | new):,} records differ"
    if changed and name.endswith(".sam"):
        counts = Counter(field for key in changed for field in changed_sam_fields(old.get(key, []), new.get(key, [])))
        summary += f" ({', '.join(f'{field} {count:,}' for field, count in counts.most_common())})"
    print(summary, flush=True)
    for key in changed[:show]:
        for sign, own, other in [("-", old, new), ("+", new, old)]:
            for line in (line for line in own.get(key, []) if line not in other.get(key, [])):
                print(sign, *(cell if len(cell) <= 80 else f"{cell[:77]}..." for cell in line.split("\t")), sep="\t")
    return len(changed)


def compare(name: str, before: Path, after: Path, show: int | None) -> int:
    """Compares two files, or two folders but for their reports, which only draw the other files."""
    if not before.is_dir():
        return report(name, before, after, show)
    files = {path.relative_to(folder) for folder in (before, after) for path in folder.rglob("*") if path.is_file()}
    compared = sorted(file for file in files if file.suffix != ".html")
    return sum(report(f"{name}/{file}", before / file, after / file, show) for file in compared)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("before", help="a commit, or a built source tree")
    parser.add_argument("after", nargs="?", default=str(ROOT), help="the same (default: this working tree)")
    parser.add_argument("--only", nargs="+", choices=SUITES, default=list(SUITES), help="run only these suites")
    parser.add_argument("--show", type=int, metavar="N", help="print at most N records of a file (default: all)")
    options = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    trees = [built_tree(options.before), built_tree(options.after)]
    differing = 0
    for name, arguments in (job for suite in options.only for job in SUITES[suite]()):
        before, after = (output_of(tree, name, arguments) for tree in trees)
        differing += compare(name, before, after, options.show)
    print(f"{differing:,} records differ in all")
    sys.exit(differing > 0)


if __name__ == "__main__":
    main()
