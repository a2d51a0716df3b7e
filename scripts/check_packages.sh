#!/usr/bin/env bash
# Installs a wheel, an sdist and a git URL of the last commit, each in a fresh environment, and runs the demo.
# With qemu-x86_64, it also runs the wheel's demo on a CPU without AVX2, and compares what the core wrote.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
# The three builds share their compiled dependencies.
export CARGO_TARGET_DIR=$work/target PIP_DISABLE_PIP_VERSION_CHECK=1

git clone --quiet "$repository" source
python3 -m venv tools
tools/bin/pip install --quiet 'maturin>=1.9,<2'
(cd source && ../tools/bin/maturin sdist --out ../dist && ../tools/bin/maturin build --quiet --release --locked --out ../dist)

declare -A packages=([wheel]=$(echo dist/*.whl) [sdist]=$(echo dist/*.tar.gz) [git]=git+file://$repository)
for kind in wheel sdist git; do
    python3 -m venv "$kind"
    "$kind/bin/pip" install --quiet "${packages[$kind]}"
    SECONDS=0
    "$kind/bin/rankseq" demo -o "$kind-demo" 2> "$kind.log" || { cat "$kind.log"; exit 1; }
    echo "$kind: the demo took $SECONDS s and left $(find "$kind-demo" -name '*.html' | wc -l) reports"
done

if command -v qemu-x86_64 > /dev/null; then
    qemu-x86_64 -cpu Nehalem wheel/bin/python -m rankseq demo -o old-demo 2> old.log
    grep -m 1 'fast mode' old.log
    # These have numbers that passed through BLAS, whose last digits depend on the CPU.
    diff --recursive --brief wheel-demo old-demo -x '*.html' -x '*.rsm' -x ranking.tsv -x vectors.tsv
    echo "without AVX2, the demo's output is the same"
fi
