# A profile for any of the workflows. It needs snakemake-executor-plugin-slurm.
executor: slurm
jobs: 200
latency-wait: 60
# rankseq renames a file only when it is whole, so a cancelled job leaves nothing to be mistaken for a result.
rerun-incomplete: true
keep-going: true
default-resources:
  runtime: 240
  # slurm_partition: compute
  # slurm_account: my-project
