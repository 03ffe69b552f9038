#!/usr/bin/env bash
# Several nodes, with a rank for each GPU:  submit --nodes=4 gpu_nodes.sbatch CASE ...
#SBATCH --job-name=fieldwork --time=1:00:00 --signal=USR1@120 --open-mode=append
#SBATCH --nodes=2 --ntasks-per-node=4 --gpus-per-task=1 --cpus-per-task=8
[ -z "$SLURM_RESTART_COUNT" ] || set -- "${@/#--overwrite/--resume}" --resume # Slurm has requeued it
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" fieldwork run --device gpu "$@"
