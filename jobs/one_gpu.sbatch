#!/usr/bin/env bash
# One GPU:  submit one_gpu.sbatch CASE ...
#SBATCH --job-name=fieldwork --time=1:00:00 --signal=USR1@120 --open-mode=append
#SBATCH --ntasks=1 --gpus-per-task=1 --cpus-per-task=8
[ -z "$SLURM_RESTART_COUNT" ] || set -- "${@/#--overwrite/--resume}" --resume # Slurm has requeued it
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" fieldwork run --device gpu "$@"
