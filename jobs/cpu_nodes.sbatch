#!/usr/bin/env bash
# CPU nodes, best with a rank for each NUMA domain:  submit --cpus-per-task=32 cpu_nodes.sbatch CASE ...
#SBATCH --job-name=fieldwork --time=1:00:00 --signal=USR1@120 --open-mode=append
#SBATCH --nodes=2 --ntasks-per-node=2 --cpus-per-task=16
[ -z "$SLURM_RESTART_COUNT" ] || set -- "${@/#--overwrite/--resume}" --resume # Slurm has requeued it
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" fieldwork run --device cpu "$@"
