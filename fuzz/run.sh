#!/usr/bin/env bash
# Fuzzes the named parsers, or all, for ten minutes each. An input that breaks one is left in fuzz/work.
# Needs `cargo install --locked cargo-fuzz` and `.venv/bin/pip install atheris`.
set -euo pipefail
cd "$(dirname "$0")/.."
cases=tests/fixtures/cases
declare -A rust=(
    [sequences]="$cases/fast[aq]/*" [newick]="$cases/newick/*.nwk" [vcf]="$cases/table/*.vcf" [gff]="$cases/gff/*"
    [regex]="fuzz/seeds/regex*" [stored]="tests/fixtures/stored/index*"
)
declare -A python=(
    [table]="$cases/table/pheno_* fuzz/seeds/taxonomy*" [genotypes]="$cases/table/geno*" [prosite]="fuzz/seeds/prosite*"
    [genbank]="fuzz/seeds/genbank*" [matrix]="fuzz/seeds/matrix*" [query]="fuzz/seeds/query*"
)

for PARSER in ${@:-${!rust[@]} ${!python[@]}}; do
    export PARSER
    corpus=fuzz/work/$PARSER
    mkdir -p "$corpus"
    cp --no-preserve=mode ${rust[$PARSER]:-${python[$PARSER]}} "$corpus"
    options=(-max_total_time="${FUZZ_SECONDS:-600}" -timeout=20 -artifact_prefix="$corpus-")
    if [[ -v rust[$PARSER] ]]; then
        # Sanitizers need a nightly compiler. Overflow checks and debug assertions are on.
        cargo fuzz run --sanitizer none parsers "$corpus" -- "${options[@]}"
    else
        .venv/bin/python fuzz/parsers.py "$corpus" "${options[@]}"
    fi
done
