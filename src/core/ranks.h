// The MPI job. Before fw_ranks_start it behaves as a single rank. All but the getters are collective.
#pragma once

#include "core/status.h"

#include <sched.h>
#include <stddef.h>
#include <stdint.h>

// Starts MPI and settles the number of OpenMP threads.
fw_status fw_ranks_start(void);

// Ends MPI and returns the exit status. A failure is printed once; ranks that have not failed are ended.
int fw_ranks_finish(fw_status status);

// Prints the latest message and ends every rank. Not collective.
_Noreturn void fw_abort(fw_status status);

int fw_rank(void);
int fw_ranks(void);
int fw_rank_on_host(void);
int fw_ranks_on_host(void);
int fw_first_rank_on_host(void);
int fw_threads(void);
int fw_fewest_threads(void);        // of any rank: for plans, which must be the same on all
const cpu_set_t *fw_affinity(void); // the cores that this rank may run on

// Gives every rank the status and message of the lowest rank that failed.
fw_status fw_agree(fw_status status);

// Runs `call` on rank 0 alone and gives every rank its verdict.
#define FW_ON_RANK_0(call) fw_agree(fw_rank() == 0 ? (call) : FW_OK)

fw_status fw_barrier(void);
fw_status fw_broadcast(void *data, size_t bytes); // from rank 0
fw_status fw_gather(const void *mine, void *all_on_rank_0, int bytes_each);

// Every rank gets all ranks' items, in the order of the ranks. They may come to 2^31 - 1 items.
struct fw_arena;
fw_status fw_gather_lists(struct fw_arena *arena, const void *mine, int64_t count, size_t item_bytes,
                          void *all,
                          int64_t *total); // `all` is the address of a pointer

// In place, with the result on every rank.
fw_status fw_max_over_ranks(double *values, int count);
fw_status fw_sum_over_ranks(double *values, int count);
fw_status fw_wrapping_sum_over_ranks(uint64_t *value);

// Gives every rank the values of the rank with the greatest `load`.
fw_status fw_take_from_busiest(double load, double *values, int count);

// The status of an MPI call, for modules that make their own.
fw_status fw_mpi_status(int code, const char *call);
#define FW_MPI_TRY(call) FW_TRY(fw_mpi_status(call, #call))
