#include "core/ranks.h"

#include "core/arena.h"
#include "core/counts.h"
#include "core/timers.h"

#include <limits.h>
#include <mpi.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct {
  bool started;
  int rank, ranks, rank_on_host, ranks_on_host, first_rank_on_host, fewest_threads;
  cpu_set_t affinity;
  MPI_Comm leaving; // for fw_ranks_finish alone, which other ranks may meet in the middle of any collective
} job = {.ranks = 1, .ranks_on_host = 1, .fewest_threads = 1};

fw_status fw_mpi_status(int code, const char *call) {
  if (code == MPI_SUCCESS)
    return FW_OK;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(code, text, &length);
  return fw_fail("%.*s failed: %s", (int)strcspn(call, "("), call, text);
}

// Defaults only: whatever the user has set stands.
static void tune_open_mpi(void) {
  // The `sm` component's semaphore outlives a killed job, and hangs the next one on that node.
  setenv("OMPI_MCA_sharedfp", "^sm", 0);
  if (getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK"))
    return;
  // A lone process saves half a second by starting no daemon and probing for no network or display.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  setenv("OMPI_MCA_orte_create_session_dirs", "0",
         0); // such processes would all share one, and race to remove it
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "self", 0);
  setenv("HWLOC_COMPONENTS", "-gl,-opencl", 0);
  // In a Slurm step without PMI, such as an interactive shell, Open MPI would abort for the lack of it.
  unsetenv("SLURM_STEP_ID");
}

// Under OMP_PROC_BIND the main thread is already bound to one of its rank's places.
static void find_affinity(void) {
  sched_getaffinity(0, sizeof job.affinity, &job.affinity);
  for (int place = 0; place < omp_get_num_places(); place++) {
    int cores[CPU_SETSIZE];
    const int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE)
      continue;
    omp_get_place_proc_ids(place, cores);
    for (int i = 0; i < count; i++)
      CPU_SET(cores[i], &job.affinity);
  }
}

// Ranks that may run on the same cores share them out, instead of each starting a thread on every one.
static fw_status share_cores(MPI_Comm host) {
  int users[CPU_SETSIZE];
  for (int core = 0; core < CPU_SETSIZE; core++)
    users[core] = CPU_ISSET(core, &job.affinity) != 0;
  FW_MPI_TRY(MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, host));
  int sharers = 1;
  for (int core = 0; core < CPU_SETSIZE; core++)
    if (CPU_ISSET(core, &job.affinity) && users[core] > sharers)
      sharers = users[core];
  if (!getenv("OMP_NUM_THREADS"))
    omp_set_num_threads((int)fw_max(omp_get_num_procs() / sharers, 1));
  return FW_OK;
}

fw_status fw_ranks_start(void) {
  tune_open_mpi();
  int threading = 0;
  FW_MPI_TRY(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading));
  job.started = true;
  FW_MPI_TRY(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
  FW_MPI_TRY(MPI_Comm_rank(MPI_COMM_WORLD, &job.rank));
  FW_MPI_TRY(MPI_Comm_size(MPI_COMM_WORLD, &job.ranks));
  FW_MPI_TRY(MPI_Comm_dup(MPI_COMM_WORLD, &job.leaving));
  MPI_Comm host = MPI_COMM_NULL;
  FW_MPI_TRY(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
  FW_MPI_TRY(MPI_Comm_rank(host, &job.rank_on_host));
  FW_MPI_TRY(MPI_Comm_size(host, &job.ranks_on_host));
  job.first_rank_on_host = job.rank;
  FW_MPI_TRY(MPI_Bcast(&job.first_rank_on_host, 1, MPI_INT, 0, host));
  find_affinity();
  FW_TRY(share_cores(host));
  job.fewest_threads = fw_threads();
  FW_MPI_TRY(MPI_Allreduce(MPI_IN_PLACE, &job.fewest_threads, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD));
  FW_MPI_TRY(MPI_Comm_free(&host));
  return FW_OK;
}

_Noreturn void fw_abort(fw_status status) {
  fflush(stdout);
  if (job.ranks == 1) {
    fprintf(stderr, "error: %s\n", fw_message());
  } else {
    fprintf(stderr, "error on rank %d: %s\n", job.rank, fw_message());
    MPI_Abort(MPI_COMM_WORLD, (int)status);
  }
  _exit((int)status);
}

// Whether every other rank fails too within a few seconds.
static bool all_ranks_are_leaving(void) {
  MPI_Request arrival = MPI_REQUEST_NULL;
  int arrived = 0;
  if (MPI_Ibarrier(job.leaving, &arrival) != MPI_SUCCESS)
    return false;
  const double deadline = fw_now() + (job.rank == 0 ? 3 : 4); // rank 0 speaks first
  while (MPI_Test(&arrival, &arrived, MPI_STATUS_IGNORE) == MPI_SUCCESS && !arrived && fw_now() < deadline)
    usleep(1000);
  return arrived;
}

int fw_ranks_finish(fw_status status) {
  if (status == FW_FAILED || status == FW_BAD_INPUT) {
    if (job.ranks > 1 && !all_ranks_are_leaving())
      fw_abort(status);
    fflush(stdout);
    if (job.rank == 0)
      fprintf(stderr, "error: %s\n", fw_message());
  }
  if (status == FW_FAILED) {
    // MPI_Finalize would have HDF5 close its files, which can hang or crash after a failed write.
    if (job.ranks > 1)
      MPI_Barrier(job.leaving);
    _exit((int)status);
  }
  if (job.started)
    MPI_Finalize();
  return (int)status;
}

int fw_rank(void) {
  return job.rank;
}

int fw_ranks(void) {
  return job.ranks;
}

int fw_rank_on_host(void) {
  return job.rank_on_host;
}

int fw_ranks_on_host(void) {
  return job.ranks_on_host;
}

int fw_first_rank_on_host(void) {
  return job.first_rank_on_host;
}

int fw_threads(void) {
  return omp_get_max_threads();
}

int fw_fewest_threads(void) {
  return job.fewest_threads;
}

const cpu_set_t *fw_affinity(void) {
  return &job.affinity;
}

static fw_status reduce(void *values, int count, MPI_Datatype type, MPI_Op operation) {
  if (job.ranks > 1)
    FW_MPI_TRY(MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, MPI_COMM_WORLD));
  return FW_OK;
}

fw_status fw_agree(fw_status status) {
  if (job.ranks == 1)
    return status;
  struct {
    fw_status status;
    char message[FW_MESSAGE_BYTES];
  } verdict = {.status = status};
  int first = status == FW_OK ? job.ranks : job.rank;
  FW_TRY(reduce(&first, 1, MPI_INT, MPI_MIN));
  if (first == job.ranks)
    return FW_OK;
  snprintf(verdict.message, sizeof verdict.message, "%s", fw_message());
  FW_MPI_TRY(MPI_Bcast(&verdict, sizeof verdict, MPI_BYTE, first, MPI_COMM_WORLD));
  fw_set_message("%s", verdict.message);
  return verdict.status;
}

fw_status fw_barrier(void) {
  if (job.ranks > 1)
    FW_MPI_TRY(MPI_Barrier(MPI_COMM_WORLD));
  return FW_OK;
}

fw_status fw_broadcast(void *data, size_t bytes) {
  const size_t most = (size_t)1 << 30; // MPI counts are ints
  for (size_t sent = 0; job.ranks > 1 && sent < bytes; sent += most) {
    const int count = (int)(bytes - sent < most ? bytes - sent : most);
    FW_MPI_TRY(MPI_Bcast((char *)data + sent, count, MPI_BYTE, 0, MPI_COMM_WORLD));
  }
  return FW_OK;
}

fw_status fw_gather(const void *mine, void *all_on_rank_0, int bytes_each) {
  if (job.ranks == 1)
    memcpy(all_on_rank_0, mine, (size_t)bytes_each);
  else
    FW_MPI_TRY(
        MPI_Gather(mine, bytes_each, MPI_BYTE, all_on_rank_0, bytes_each, MPI_BYTE, 0, MPI_COMM_WORLD));
  return FW_OK;
}

fw_status fw_gather_lists(struct fw_arena *arena, const void *mine, int64_t count, size_t item_bytes,
                          void *all, int64_t *total) {
  int *counts = FW_NEW(arena, int, 2 * job.ranks), *starts = counts + job.ranks;
  counts[job.rank] = count < INT_MAX ? (int)count : INT_MAX;
  FW_TRY(reduce(counts, job.ranks, MPI_INT, MPI_SUM));
  *total = 0;
  for (int rank = 0; rank < job.ranks; *total += counts[rank++])
    starts[rank] = (int)*total;
  if (*total >= INT_MAX)
    return fw_fail("%ld items are too many to gather", *total);
  char *items = fw_allocate(arena, (size_t)*total, item_bytes);
  memcpy(all, &items, sizeof items);
  if (count)
    memcpy(items + (size_t)starts[job.rank] * item_bytes, mine, (size_t)count * item_bytes);
  if (job.ranks == 1)
    return FW_OK;
  MPI_Datatype item = MPI_DATATYPE_NULL;
  FW_MPI_TRY(MPI_Type_contiguous((int)item_bytes, MPI_BYTE, &item));
  FW_MPI_TRY(MPI_Type_commit(&item));
  FW_MPI_TRY(MPI_Allgatherv(MPI_IN_PLACE, 0, item, items, counts, starts, item, MPI_COMM_WORLD));
  FW_MPI_TRY(MPI_Type_free(&item));
  return FW_OK;
}

fw_status fw_max_over_ranks(double *values, int count) {
  return reduce(values, count, MPI_DOUBLE, MPI_MAX);
}

fw_status fw_sum_over_ranks(double *values, int count) {
  return reduce(values, count, MPI_DOUBLE, MPI_SUM);
}

fw_status fw_wrapping_sum_over_ranks(uint64_t *value) {
  return reduce(value, 1, MPI_UINT64_T, MPI_SUM);
}

fw_status fw_take_from_busiest(double load, double *values, int count) {
  if (job.ranks == 1)
    return FW_OK;
  struct {
    double load;
    int rank;
  } busiest = {load, job.rank};
  FW_TRY(reduce(&busiest, 1, MPI_DOUBLE_INT, MPI_MAXLOC));
  FW_MPI_TRY(MPI_Bcast(values, count, MPI_DOUBLE, busiest.rank, MPI_COMM_WORLD));
  return FW_OK;
}
