# shellcheck shell=bash disable=SC2034
# Your cluster's settings, which `submit` gives to every job. An empty one leaves the choice to Slurm.
account=
gpu_partition=
cpu_partition=

# Load here the modules that fieldwork was built with, and put it on the PATH if it is not beside these scripts:
# module load gcc openmpi hdf5
