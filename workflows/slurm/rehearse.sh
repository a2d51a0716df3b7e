#!/usr/bin/env bash
# Starts a one-node Slurm cluster, runs the samples workflow on it, cancels a job midway, resumes, and compares the
# results with a local run's. It needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail
workflows=$(cd "$(dirname "$0")/.." && pwd)

# In namespaces of its own, the cluster has only a loopback, and all its daemons end with this script.
if [[ $$ != 1 ]]; then
    exec unshare --net --uts --pid --fork --mount-proc --kill-child bash "$0"
fi
ip link set lo up
# glibc resolves no IPv4 address for Slurm unless there is one besides 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
hostname localhost
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$work"
mkdir state spool etc
# Snakemake drops SLURM_CONF from its jobs, so the file has to be in the usual place. Only this script sees that mount.
mount --bind etc /etc/slurm

mungekey --create --keyfile="$work/munge.key"
munged --force --key-file="$work/munge.key" --socket="$work/munge.socket" \
    --pid-file="$work/munge.pid" --log-file="$work/munge.log" --seed-file="$work/munge.seed"
cat > etc/slurm.conf <<CONF
ClusterName=rehearsal
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MinJobAge=86400
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=16000
PartitionName=all Nodes=localhost Default=YES State=UP
CONF
slurmctld
slurmd
timeout 60 sh -c 'until sinfo --noheader | grep -q idle; do sleep 1; done' || { tail slurm*.log; exit 1; }

rankseq demo -o local 2> /dev/null
cp "$workflows"/samples/{config.yaml,samples.tsv} local
# Enough reads that a job is still running when it is cancelled.
for _ in $(seq 150); do cat local/orangutan_reads.fq; done > local/many.fq
printf 'many\tmany.fq\n' >> local/samples.tsv
cp -r local cluster
run() { snakemake --snakefile "$workflows/samples/Snakefile" --config threads=1 "$@"; }
on_cluster() {
    # Without an accounting database, only squeue knows how a job ended.
    run --directory cluster --profile "$workflows/slurm" --slurm-status-command squeue --slurm-no-account \
        --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2
}
run --directory local --cores 2 --quiet all

on_cluster > first.log 2>&1 &
timeout 300 sh -c 'until ls cluster/results/samples/many/.aligned.bam.* > /dev/null 2>&1; do
    ! grep -q WorkflowError first.log && sleep 0.1 || exit 1; done' ||
    { cat first.log; exit 1; }
scancel "$(squeue --noheader --format='%i %k' | awk '/rule_align_wildcards_many/ { print $1 }')"
if wait $!; then
    echo "the cancelled job went unnoticed"
    exit 1
fi
test -z "$(find cluster/results -name '*aligned.bam*' -path '*/many/*')"
on_cluster > second.log 2>&1 || { cat second.log; exit 1; }
diff --recursive local/results cluster/results
echo "$(squeue --noheader --states=all | wc -l) jobs ran, and one was cancelled. The results equal the local run's."
