#!/usr/bin/env bash
# A run that outlasts the time limit:  submit long_run.sbatch CASE ...
# Five minutes before the limit it checkpoints, and the job goes back into the queue.
#SBATCH --job-name=fieldwork --time=4:00:00 --signal=USR1@300 --requeue --open-mode=append
#SBATCH --ntasks=1 --gpus-per-task=1 --cpus-per-task=8
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" fieldwork run --device gpu "$@" --resume
status=$?
[ $status = 75 ] || exit $status
scontrol requeue "$SLURM_JOB_ID"
