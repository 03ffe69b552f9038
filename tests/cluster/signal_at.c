// Preloaded into fieldwork, raises a signal just before its Nth change to a file.
//
// SIGNAL_AT="N SIGNAL RANK FILE": that rank writes its process id to FILE when the moment comes. If it never
// does, as with N = 0, the rank writes the number of changes there as it ends.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static long changes, moment, signal_number;
static const char *report_path; // NULL in every other process

__attribute__((constructor)) static void read_order(void) {
  char *order = getenv("SIGNAL_AT");
  const char *own_rank = getenv("OMPI_COMM_WORLD_RANK");
  if (!order || strcmp(program_invocation_short_name, "fieldwork") != 0)
    return;
  moment = strtol(order, &order, 10);
  signal_number = strtol(order, &order, 10);
  if (strtol(order, &order, 10) == (own_rank ? strtol(own_rank, NULL, 10) : 0))
    report_path = order + 1;
}

static void report(long number) {
  const int file = open(report_path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  dprintf(file, "%ld\n", number);
  close(file);
  report_path = NULL;
}

__attribute__((destructor)) static void report_changes(void) {
  if (report_path)
    report(changes);
}

static void count_change(void) {
  if (!report_path || ++changes != moment)
    return;
  report(getpid());
  kill(getpid(), (int)signal_number);
}

#define COUNTED(type, name, parameters, ...)                                                                 \
  type name parameters {                                                                                     \
    count_change();                                                                                          \
    return ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))(__VA_ARGS__);                                       \
  }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
COUNTED(ssize_t, pwrite, (int file, const void *data, size_t bytes, off_t at), file, data, bytes, at)
COUNTED(ssize_t, pwrite64, (int file, const void *data, size_t bytes, off_t at), file, data, bytes, at)
COUNTED(ssize_t, pwritev, (int file, const struct iovec *parts, int count, off_t at), file, parts, count, at)
COUNTED(int, fallocate, (int file, int mode, off_t at, off_t bytes), file, mode, at, bytes)
COUNTED(int, fsync, (int file), file)
COUNTED(int, rename, (const char *from, const char *to), from, to)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
