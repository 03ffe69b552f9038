#include "core/placement.h"

#include "core/counts.h"
#include "core/log.h"
#include "core/ranks.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_HOSTS_SAID = 8 };

// One rank's place.
struct seat {
  char host[HOST_NAME_MAX + 1];
  int rank, first_on_host;
  int threads, gpu_sharers;
  int cores_offered; // by its launcher, to all the ranks of its host
  cpu_set_t cores;
};

struct host {
  const struct seat *seats;
  int ranks, threads;
  double gpus;
  cpu_set_t cores;
};

// Ascending numbers as "0-3,8".
static const char *ranges(struct fw_arena *arena, const int *numbers, int count) {
  const char *text = "";
  for (int first = 0, last = 0; first < count; first = ++last) {
    while (last + 1 < count && numbers[last + 1] == numbers[last] + 1)
      last++;
    text = fw_format(arena, "%s%s%d", text, first ? "," : "", numbers[first]);
    if (last > first)
      text = fw_format(arena, "%s-%d", text, numbers[last]);
  }
  return text;
}

static const char *core_ranges(struct fw_arena *arena, const cpu_set_t *cores) {
  int numbers[CPU_SETSIZE], count = 0;
  for (int core = 0; core < CPU_SETSIZE; core++)
    if (CPU_ISSET(core, cores))
      numbers[count++] = core;
  return ranges(arena, numbers, count);
}

const char *fw_host_name(struct fw_arena *arena) {
  char *name = FW_NEW(arena, char, HOST_NAME_MAX + 1);
  gethostname(name, HOST_NAME_MAX);
  return name;
}

const char *fw_own_cores(struct fw_arena *arena) {
  return core_ranges(arena, fw_affinity());
}

static int environment_count(const char *name) {
  const char *value = getenv(name);
  return value ? (int)strtol(value, NULL, 10) : 0;
}

static int cores_offered(void) {
  cpu_set_t parent;
  if (getenv("OMPI_COMM_WORLD_SIZE") && sched_getaffinity(getppid(), sizeof parent, &parent) == 0)
    return CPU_COUNT(&parent);
  return getenv("SLURM_STEP_NUM_TASKS") ? environment_count("SLURM_CPUS_PER_TASK") * fw_ranks_on_host() : 0;
}

static int by_host(const void *first, const void *second) {
  const struct seat *a = first, *b = second;
  return a->first_on_host != b->first_on_host ? a->first_on_host - b->first_on_host : a->rank - b->rank;
}

static struct host host_from(const struct seat *first, const struct seat *end) {
  struct host host = {first};
  for (const struct seat *seat = first; seat < end && seat->first_on_host == first->first_on_host; seat++) {
    host.ranks++;
    host.threads += seat->threads;
    host.gpus += seat->gpu_sharers ? 1.0 / seat->gpu_sharers : 0;
    CPU_OR(&host.cores, &host.cores, &seat->cores);
  }
  return host;
}

static const char *plural(double count) {
  return count < 1.5 ? "" : "s";
}

static const char *describe(struct fw_arena *arena, const struct host *host) {
  int *ranks = FW_NEW(arena, int, host->ranks);
  for (int i = 0; i < host->ranks; i++)
    ranks[i] = host->seats[i].rank;
  return fw_format(arena, "%s: rank%s %s, %d thread%s on core%s %s%s", host->seats->host, plural(host->ranks),
                   ranges(arena, ranks, host->ranks), host->threads, plural(host->threads),
                   plural(CPU_COUNT(&host->cores)), core_ranges(arena, &host->cores),
                   host->gpus > 0 ? fw_format(arena, ", %.0f GPU%s", host->gpus, plural(host->gpus)) : "");
}

// Each of these warns, and returns true, if the host has its fault.
typedef bool fault_finder(const struct host *host);

static bool shares_gpus(const struct host *host) {
  if (host->gpus == 0 || host->gpus > host->ranks - 0.5)
    return false;
  fw_warn("placement: %d ranks on %s share %.0f GPU%s and take turns, which is slower than one rank for each "
          "GPU; under Slurm, ask for --gpus-per-task=1",
          host->ranks, host->seats->host, host->gpus, plural(host->gpus));
  return true;
}

static bool squeezes_threads(const struct host *host) {
  int threads = host->threads, cores = CPU_COUNT(&host->cores);
  for (const struct seat *seat = host->seats; seat < host->seats + host->ranks && threads <= cores; seat++) {
    threads = seat->threads;
    cores = CPU_COUNT(&seat->cores);
  }
  if (threads <= cores)
    return false;
  fw_warn("placement: %d threads on %s are squeezed on %d core%s; start fewer ranks or threads, or give each "
          "rank its cores with `mpirun --map-by slot:PE=THREADS` or `srun --cpus-per-task=THREADS`",
          threads, host->seats->host, cores, plural(cores));
  return true;
}

// Whoever sets OMP_NUM_THREADS has chosen.
static bool leaves_cores_idle(const struct host *host) {
  const int cores = CPU_COUNT(&host->cores);
  if (host->gpus > 0 || getenv("OMP_NUM_THREADS") || 2 * cores > host->seats->cores_offered)
    return false;
  fw_warn("placement: the launcher bound the ranks on %s to %d of its %d cores; give them the rest with "
          "`mpirun --bind-to none` or `srun --cpus-per-task=THREADS`",
          host->seats->host, cores, host->seats->cores_offered);
  return true;
}

static void warn_of_copies(void) {
  // Set by srun, by MPICH's and Intel's mpiexec, and by MVAPICH's.
  static const char *const counts[] = {"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"};
  for (int i = 0; i < FW_COUNT_OF(counts) && fw_ranks() == 1; i++)
    if (environment_count(counts[i]) > 1) {
      fw_warn("placement: %s=%d, but MPI did not recognize the launcher, so each copy runs the whole case "
              "alone; start them with `srun --mpi=pmix`, or with the mpirun of fieldwork's own MPI",
              counts[i], environment_count(counts[i]));
      return;
    }
}

fw_status fw_report_placement(const struct fw_device *device, const char **lines) {
  FW_LOCAL_ARENA(arena);
  struct seat mine = {.rank = fw_rank(),
                      .first_on_host = fw_first_rank_on_host(),
                      .threads = fw_threads(),
                      .gpu_sharers = device->is_gpu ? device->sharers : 0,
                      .cores_offered = cores_offered(),
                      .cores = *fw_affinity()};
  memcpy(mine.host, fw_host_name(&arena), sizeof mine.host);
  const int count = fw_rank() == 0 ? fw_ranks() : 0;
  struct seat *seats = FW_NEW(&arena, struct seat, count);
  FW_TRY(fw_gather(&mine, seats, sizeof mine));
  qsort(seats, (size_t)count, sizeof *seats, by_host);

  fault_finder *finders[] = {shares_gpus, squeezes_threads, leaves_cores_idle};
  struct fw_printing *all = fw_start_printing(device->arena);
  int hosts = 0;
  for (const struct seat *seat = seats; seat < seats + count; hosts++) {
    const struct host host = host_from(seat, seats + count);
    const char *line = describe(&arena, &host);
    fprintf(all->stream, "%s\n", line);
    if (hosts < MOST_HOSTS_SAID)
      fw_say("%s", line);
    for (int i = 0; i < FW_COUNT_OF(finders); i++)
      if (finders[i] && finders[i](&host))
        finders[i] = NULL; // once is enough
    seat += host.ranks;
  }
  if (hosts > MOST_HOSTS_SAID)
    fw_say("and %d more hosts", hosts - MOST_HOSTS_SAID);
  warn_of_copies();
  fw_end_printing(all);
  *lines = all->text;
  return FW_OK;
}
