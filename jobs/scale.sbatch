#!/usr/bin/env bash
# One point of a scaling study; `fieldwork-scale --slurm` submits it:  scale.sbatch DIR STEPS CASE ...
# The points run one after another: two on one node would slow each other down.
#SBATCH --job-name=fieldwork-scale --time=0:30:00 --no-requeue --dependency=singleton
set -e
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
launch=(srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" fieldwork)
"${launch[@]}" bench "${@:3}" --json >"$1/bench.json"
"${launch[@]}" run "${@:3}" -o "$1/run" ${2:+--max-steps "$2"} || [ $? = 75 ]
