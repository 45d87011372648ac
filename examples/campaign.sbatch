#!/bin/sh
# A campaign or a plan in shards, one for each task of a Slurm array, and then their merge.
#
#   sbatch --array=1-8 --exclusive examples/campaign.sbatch campaign PLAN.toml FOLDER
#
# FOLDER must be on a file system that the nodes share. The result is FOLDER/merged. A task that is requeued, or
# submitted again, resumes its shard. Give each task a whole node if timings matter.
#SBATCH --job-name=assay
#SBATCH --requeue
set -eu
verb=$1 plan=$2 folder=$3
assay=${ASSAY:-assay}

if [ -z "${SLURM_ARRAY_TASK_ID:-}" ]; then
  exec "$assay" merge "$folder"/shard-* --out "$folder/merged"
fi

number=$((SLURM_ARRAY_TASK_ID - ${SLURM_ARRAY_TASK_MIN:?} + 1))
if [ "$number" = 1 ] && [ "${SLURM_RESTART_COUNT:-0}" = 0 ]; then
  sbatch --dependency="afterany:$SLURM_ARRAY_JOB_ID" --export=ASSAY="$assay",PATH,HOME "$0" "$verb" "$plan" "$folder"
fi
if [ -f "$folder/shard-$number/run.sqlite" ]; then
  exec "$assay" resume "$folder/shard-$number"
fi
exec "$assay" "$verb" "$plan" --shard "$number/$SLURM_ARRAY_TASK_COUNT" --out "$folder/shard-$number"
