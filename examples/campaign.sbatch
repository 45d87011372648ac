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
assay=${ASSAY:-assay}
if [ "$1" = merge ]; then
  exec "$assay" merge "$2"/shard-* --out "$2/merged"
fi

verb=$1 plan=$2 folder=$3
number=$((${SLURM_ARRAY_TASK_ID:?submit it with --array} -  ${SLURM_ARRAY_TASK_MIN:?} + 1))
if [ "$number" = 1 ] && [ "${SLURM_RESTART_COUNT:-0}" = 0 ]; then
  sbatch --dependency="afterany:$SLURM_ARRAY_JOB_ID" "$0" merge "$folder"
fi
if [ -f "$folder/shard-$number/run.sqlite" ]; then
  exec "$assay" resume "$folder/shard-$number"
fi
exec "$assay" "$verb" "$plan" --shard "$number/$SLURM_ARRAY_TASK_COUNT" --out "$folder/shard-$number"
