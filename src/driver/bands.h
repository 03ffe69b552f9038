// Maps and tables that are computed and written a band of rows at a time, so that memory does not grow with
// them.
//
// In each round the ranks take consecutive bands, so the rows that are done are always the first ones, and a
// run resumes on any device and rank count. A band's values must not depend on where the bands are cut.
#pragma once

#include "core/device.h"
#include "io/fits.h"
#include "io/hdf5_file.h"

struct fw_job;
struct fw_advance;

enum { FW_MOST_LAYERS = 48, FW_MOST_LEADING_AXES = 2 };

// One value for each element of a sheet. It goes to a dataset, to a FITS file, or to both.
struct fw_layer {
  const char *path, *units, *description;
  enum fw_element element;
  const char *fits_name; // in the run folder
  struct fw_fits_image fits;
  struct fw_fits_file fits_file; // the driver's
};

// What a solver is asked to compute. All pointers are to device memory.
struct fw_band {
  int64_t first_row, rows;
  void *layers[FW_MOST_LAYERS]; // [rows][columns] each
  double *row_sums;             // [rows][sums_per_row], zeroed
  void *scratch;
  bool scratch_is_kept; // it is as this sheet's last band on it left it
  struct fw_stream *stream;
  struct fw_stream *side_stream; // free for use; `stream` must follow it before the call returns
};

// Hands out aligned pieces of a band's scratch; without memory it only counts them.
struct fw_scratch {
  char *memory;
  size_t used;
};
void *fw_take(struct fw_scratch *scratch, int64_t count, enum fw_element element);

struct fw_sheet {
  int64_t rows, columns; // 0 columns make a table: its layers have one axis
  int64_t row_multiple;  // bands start at multiples of it
  int64_t thick_rows;    // a rank takes so many in a turn, since neighboring bands reuse their scratch
  struct fw_array row_axis, column_axis; // coordinates, where `path` is set

  // A sweep stacks a map or table for each index of its leading axes, and `rows` counts the rows of all.
  struct fw_array leading_axes[FW_MOST_LEADING_AXES]; // coordinates, slowest first
  int leading_axis_count;
  bool lacks_row_axis; // each of the stacked results is a single row

  struct fw_layer layers[FW_MOST_LAYERS];
  int layer_count;
  int sums_per_row; // numbers that fw_sheet_total adds up
  double work_per_row;
  double most_band_work; // so that a costly sheet can stop soon; 0 leaves the bands' size to their bytes

  size_t (*scratch_bytes)(void *context, int64_t rows);            // may be NULL
  fw_status (*compute)(void *context, const struct fw_band *band); // puts the work on the band's stream
  void *context;

  // The driver's.
  struct fw_sheet *next;
  int64_t band_rows, turn_rows;            // a rank's turn in a round is some whole bands
  int64_t rows_started, rows_settled;      // by all ranks
  uint64_t checksum_settled, own_checksum; // of those rows, and of what this rank has written since
  double *row_sums;
};

// A band's buffers. A GPU has two, so that one is written out while the other is computed.
struct fw_slot {
  char *memory;
  struct fw_sheet *sheet;
  struct fw_band band;
  bool is_pending;
};

struct fw_bands {
  struct fw_sheet *sheets;
  size_t slot_bytes, staging_bytes;
  int slot_count, next_slot;
  struct fw_slot slots[2];
  struct {
    void *memory;
    struct fw_stream *stream;
  } staging[2];
  struct fw_h5 file;
  int writeback_descriptor;
  size_t unsent_bytes; // written since the disk was last set going
};

// For a solver's `plan`. Returns the job's copy of the sheet.
struct fw_sheet *fw_add_sheet(struct fw_job *job, const struct fw_sheet *sheet);

// One of a finished sheet's row sums, added in row order.
double fw_sheet_total(const struct fw_sheet *sheet, int which);
double fw_sheet_total_of_rows(const struct fw_sheet *sheet, int which, int64_t first_row, int64_t rows);

// The rest is for the driver, and collective.
fw_status fw_bands_create(struct fw_job *job);
void fw_bands_describe_state(const struct fw_bands *bands, struct fw_contents *state);
bool fw_bands_are_done(const struct fw_bands *bands);
fw_status fw_bands_advance(struct fw_job *job, struct fw_advance *done); // one round
void fw_bands_rewind(struct fw_bands *bands);

// Writes the bands under way and syncs the files: after it, what the state calls done is on disk.
fw_status fw_bands_settle(struct fw_job *job);
