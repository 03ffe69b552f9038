#!/usr/bin/env bash
# One run for each value of a key:  submit --array=0-2 array.sbatch CASE beta '5.7 5.8 5.9' ...
# They go to beta=5.7.out and so on, within the folder of any -o. The same line finishes those that were cut short.
#SBATCH --job-name=fieldwork --time=1:00:00 --signal=USR1@120 --open-mode=append
#SBATCH --ntasks=1 --gpus-per-task=1 --cpus-per-task=8
read -ra values <<<"$3"
value=${values[${SLURM_ARRAY_TASK_ID:?submit this with --array=0-$((${#values[@]} - 1))}]}
: "${value:?there are only ${#values[@]} values, numbered from 0}"
folder='' previous=''
for word in "${@:4}"; do
  case $previous in -o | --output) folder=$word/ ;; esac
  case $word in --output=*) folder=${word#*=}/ ;; -o?*) folder=${word#-o}/ ;; esac
  previous=$word
done
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  fieldwork run --device gpu "$1" "${@:4}" "$2=$value" -o "$folder$2=${value//\//_}.out" --resume
