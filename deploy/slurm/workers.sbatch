#!/usr/bin/env bash
# An array of workers, each of which exits when the queue has been empty for IDLE_SECONDS:
#   sbatch [--array=1-50] [--cpus-per-task=16] workers.sbatch tcp://HOST:5555 KEY_FILE [IDLE_SECONDS]
# Shortly before its time is up, a worker gets SIGTERM and finishes what it is running.
#SBATCH --job-name=phasecheck
#SBATCH --array=1-8
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=4G
#SBATCH --time=04:00:00
#SBATCH --signal=B:TERM@120
#SBATCH --output=phasecheck-%A-%a.log
set -euo pipefail

usage="usage: sbatch workers.sbatch tcp://HOST:PORT KEY_FILE [IDLE_SECONDS]"
exec phasecheck-worker --server "${1:?$usage}" --key "${2:?$usage}" --exit-when-idle "${3:-30}" \
    --threads "$SLURM_CPUS_PER_TASK" --drain 90
