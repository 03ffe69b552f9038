#include "driver/bands.h"

#include "core/counts.h"
#include "core/ranks.h"
#include "core/timers.h"
#include "driver/band_files.h"
#include "driver/solver.h"

// A GPU needs large bands to fill it, and a CPU ones that stay in its cache. Small maps are still cut in a
// few, so that they can stop and overlap too.
enum { GPU_BAND_BYTES = 320000000, THREAD_BAND_BYTES = 5000000, FEWEST_BANDS = 4, STAGING_BYTES = 8 << 20 };

// Rows differ in cost, and neighbors least, so several ranks take thin bands in many rounds.
enum { FEWEST_SHARED_ROUNDS = 8 };

static size_t row_bytes(const struct fw_sheet *sheet, int layer) {
  return (size_t)fw_max(sheet->columns, 1) * fw_element_bytes(sheet->layers[layer].element);
}

static size_t sums_bytes(const struct fw_sheet *sheet, int64_t rows) {
  return (size_t)(rows * sheet->sums_per_row) * sizeof(double);
}

void *fw_take(struct fw_scratch *scratch, int64_t count, enum fw_element element) {
  void *piece = scratch->memory ? scratch->memory + scratch->used : NULL;
  scratch->used += (size_t)fw_round_up(count * (int64_t)fw_element_bytes(element), 256);
  return piece;
}

// Points the band's buffers into `memory`, which may be NULL, and returns the bytes that they take.
static size_t lay_out_band(const struct fw_sheet *sheet, int64_t rows, char *memory, struct fw_band *band) {
  struct fw_scratch all = {memory};
  for (int layer = 0; layer < sheet->layer_count; layer++)
    band->layers[layer] = fw_take(&all, rows * fw_max(sheet->columns, 1), sheet->layers[layer].element);
  band->row_sums = fw_take(&all, rows * sheet->sums_per_row, FW_FLOAT64);
  band->scratch = fw_take(&all, 0, FW_FLOAT64);
  return all.used + (sheet->scratch_bytes ? sheet->scratch_bytes(sheet->context, rows) : 0);
}

static size_t band_bytes(const struct fw_sheet *sheet, int64_t rows) {
  return lay_out_band(sheet, rows, NULL, &(struct fw_band){0});
}

// Equal bands, as many for each rank, that fit the device's limit. Scratch that every band needs is left out.
static int64_t choose_band_rows(const struct fw_job *job, const struct fw_sheet *sheet) {
  const size_t most_bytes =
      (job->device.is_gpu ? GPU_BAND_BYTES : (size_t)fw_fewest_threads() * THREAD_BAND_BYTES) +
      band_bytes(sheet, sheet->row_multiple);
  for (int64_t bands = job->ranks > 1 ? job->ranks * FEWEST_SHARED_ROUNDS : FEWEST_BANDS;; bands *= 2) {
    const int64_t rows = fw_round_up(fw_divide_up(sheet->rows, bands), sheet->row_multiple);
    const bool is_brief =
        sheet->most_band_work == 0 || (double)rows * sheet->work_per_row <= sheet->most_band_work;
    if (rows == sheet->row_multiple || (is_brief && band_bytes(sheet, rows) <= most_bytes))
      return rows;
  }
}

// Whole bands, as many as come within the sheet's thick rows and leave a turn for every rank.
static int64_t choose_turn_rows(const struct fw_job *job, const struct fw_sheet *sheet) {
  const int64_t rows = job->ranks > 1 ? fw_min(sheet->thick_rows, sheet->rows / job->ranks) : 0;
  return fw_max(rows / sheet->band_rows, 1) * sheet->band_rows;
}

static double held_bytes(const struct fw_bands *bands, bool on_host) {
  return on_host ? 2.0 * (double)bands->staging_bytes : bands->slot_count * (double)bands->slot_bytes;
}

struct fw_sheet *fw_add_sheet(struct fw_job *job, const struct fw_sheet *sheet) {
  struct fw_bands *bands = &job->bands;
  struct fw_plan *plan = &job->plan;
  struct fw_sheet **last = &bands->sheets, *added = FW_NEW(job->arena, struct fw_sheet, 1);
  while (*last)
    last = &(*last)->next;
  *last = added;
  *added = *sheet;
  added->band_rows = choose_band_rows(job, sheet);
  added->turn_rows = choose_turn_rows(job, added);

  plan->host_bytes -= held_bytes(bands, true);
  plan->device_bytes -= held_bytes(bands, false);
  bands->slot_count = job->device.is_gpu ? 2 : 1;
  bands->slot_bytes =
      (size_t)fw_max((int64_t)bands->slot_bytes, (int64_t)band_bytes(sheet, added->band_rows));
  for (int layer = 0; layer < sheet->layer_count; layer++) {
    const int64_t row = (int64_t)row_bytes(sheet, layer);
    const int64_t piece = fw_max(row, fw_min(STAGING_BYTES, row * added->band_rows));
    if (job->device.is_gpu)
      bands->staging_bytes = (size_t)fw_max((int64_t)bands->staging_bytes, piece);
    plan->output_bytes += sheet->layers[layer].path ? (double)sheet->rows * (double)row : 0;
    plan->output_bytes +=
        sheet->layers[layer].fits_name ? 4 * (double)sheet->rows * (double)sheet->columns : 0;
  }
  plan->host_bytes += held_bytes(bands, true) + (double)sums_bytes(sheet, sheet->rows);
  plan->device_bytes += held_bytes(bands, false);
  plan->steps += fw_divide_up(sheet->rows, added->turn_rows * job->ranks);
  if (!plan->split)
    plan->split =
        fw_format(job->arena, "%ld bands of %ld rows, dealt to the ranks in turn",
                  fw_divide_up(sheet->rows, added->turn_rows), fw_min(added->turn_rows, sheet->rows));
  return added;
}

double fw_sheet_total_of_rows(const struct fw_sheet *sheet, int which, int64_t first_row, int64_t rows) {
  double total = 0;
  for (int64_t row = first_row; row < first_row + rows; row++)
    total += sheet->row_sums[row * sheet->sums_per_row + which];
  return total;
}

double fw_sheet_total(const struct fw_sheet *sheet, int which) {
  return fw_sheet_total_of_rows(sheet, which, 0, sheet->rows);
}

fw_status fw_bands_create(struct fw_job *job) {
  struct fw_bands *bands = &job->bands;
  for (struct fw_sheet *sheet = bands->sheets; sheet; sheet = sheet->next)
    sheet->row_sums = FW_NEW(job->arena, double, sheet->rows * sheet->sums_per_row);
  for (int i = 0; i < bands->slot_count; i++) {
    FW_TRY(fw_device_allocate(&job->device, &bands->slots[i].memory, bands->slot_bytes));
    FW_TRY(fw_stream_create(&job->device, &bands->slots[i].band.stream));
    FW_TRY(fw_stream_create(&job->device, &bands->slots[i].band.side_stream));
  }
  for (int i = 0; i < 2 && bands->staging_bytes && job->purpose == FW_RUN; i++) {
    FW_TRY(fw_staging_allocate(&job->device, &bands->staging[i].memory, bands->staging_bytes));
    FW_TRY(fw_stream_create(&job->device, &bands->staging[i].stream));
  }
  return FW_OK;
}

void fw_bands_describe_state(const struct fw_bands *bands, struct fw_contents *state) {
  int number = 0;
  for (struct fw_sheet *sheet = bands->sheets; sheet; sheet = sheet->next, number++) {
    fw_add_array(state, (struct fw_array){fw_format(state->arena, "/sheets/%d/rows_done", number), "1",
                                          "rows of this sheet that are on disk", FW_INT64,
                                          .data = &sheet->rows_settled});
    fw_add_array(state, (struct fw_array){fw_format(state->arena, "/sheets/%d/checksum", number), "1",
                                          "of those rows", FW_UINT64, .data = &sheet->checksum_settled});
    if (sheet->sums_per_row)
      fw_add_array(state, (struct fw_array){fw_format(state->arena, "/sheets/%d/row_sums", number),
                                            "1",
                                            "each finished row's share of the sheet's totals",
                                            FW_FLOAT64,
                                            2,
                                            {sheet->rows, sheet->sums_per_row},
                                            .data = sheet->row_sums,
                                            .may_be_infinite = true});
  }
}

// The first row of the next round; after a restore only the settled rows are known.
static int64_t next_row(const struct fw_sheet *sheet) {
  return fw_max(sheet->rows_started, sheet->rows_settled);
}

static struct fw_sheet *current_sheet(const struct fw_bands *bands) {
  struct fw_sheet *sheet = bands->sheets;
  while (sheet && next_row(sheet) >= sheet->rows)
    sheet = sheet->next;
  return sheet;
}

bool fw_bands_are_done(const struct fw_bands *bands) {
  return !current_sheet(bands);
}

void fw_bands_rewind(struct fw_bands *bands) {
  for (struct fw_sheet *sheet = bands->sheets; sheet; sheet = sheet->next)
    sheet->rows_started = 0;
  bands->slots[0].sheet = bands->slots[1].sheet =
      NULL; // so that no pass is timed on an earlier one's scratch
}

static fw_status launch(struct fw_slot *slot, struct fw_sheet *sheet, int64_t first_row) {
  struct fw_band *band = &slot->band;
  band->first_row = first_row;
  band->rows = fw_min(sheet->band_rows, sheet->rows - first_row);
  band->scratch_is_kept = slot->sheet == sheet;
  lay_out_band(sheet, sheet->band_rows, slot->memory, band);
  slot->sheet = sheet;
  slot->is_pending = true;
  FW_TRY(fw_stream_mark(band->stream, FW_START_MARK));
  FW_TRY(fw_stream_clear(band->stream, band->row_sums, sums_bytes(sheet, band->rows)));
  FW_TRY(sheet->compute(sheet->context, band));
  return fw_stream_mark(band->stream, FW_END_MARK);
}

// Each piece crosses to one staging buffer while the one before it is written from the other.
static fw_status write_through_staging(struct fw_bands *bands, const struct fw_slot *slot, int layer) {
  const struct fw_band *band = &slot->band;
  const size_t row = row_bytes(slot->sheet, layer);
  const int64_t piece_rows = (int64_t)(bands->staging_bytes / row),
                pieces = fw_divide_up(band->rows, piece_rows);
  for (int64_t piece = 0; piece <= pieces; piece++) {
    const int64_t start = piece * piece_rows, previous = start - piece_rows;
    if (piece < pieces)
      FW_TRY(fw_stream_copy(bands->staging[piece % 2].stream, bands->staging[piece % 2].memory,
                            (char *)band->layers[layer] + (size_t)start * row,
                            (size_t)fw_min(piece_rows, band->rows - start) * row));
    if (piece == 0)
      continue;
    FW_TRY(fw_stream_wait(bands->staging[(piece - 1) % 2].stream));
    FW_TRY(fw_band_files_write(bands, slot->sheet, layer, band->first_row + previous,
                               fw_min(piece_rows, band->rows - previous),
                               bands->staging[(piece - 1) % 2].memory));
  }
  return FW_OK;
}

static fw_status write_band(struct fw_bands *bands, struct fw_slot *slot) {
  if (!slot->is_pending)
    return FW_OK;
  slot->is_pending = false;
  const struct fw_band *band = &slot->band;
  struct fw_sheet *sheet = slot->sheet;
  FW_TRY(fw_stream_copy(band->stream, sheet->row_sums + band->first_row * sheet->sums_per_row, band->row_sums,
                        sums_bytes(sheet, band->rows)));
  FW_TRY(fw_stream_wait(band->stream));
  double seconds = 0;
  FW_TRY(fw_stream_seconds(band->stream, &seconds));
  if (bands->slot_count > 1)
    fw_add_to_phase(FW_COMPUTE, seconds); // the device spent them behind the host's back
  const enum fw_phase phase = fw_enter_phase(FW_OUTPUT);
  for (int layer = 0; layer < sheet->layer_count; layer++)
    FW_TRY(bands->staging_bytes
               ? write_through_staging(bands, slot, layer)
               : fw_band_files_write(bands, sheet, layer, band->first_row, band->rows, band->layers[layer]));
  fw_enter_phase(phase);
  return FW_OK;
}

static double fraction_done(const struct fw_bands *bands) {
  double done = 0, total = 0;
  for (const struct fw_sheet *sheet = bands->sheets; sheet; sheet = sheet->next) {
    done += (double)next_row(sheet) * sheet->work_per_row;
    total += (double)sheet->rows * sheet->work_per_row;
  }
  return done / total;
}

// Starts one band, and writes the oldest.
static fw_status take_band(struct fw_job *job, struct fw_sheet *sheet, int64_t first_row) {
  struct fw_bands *bands = &job->bands;
  struct fw_slot *slot = &bands->slots[bands->next_slot];
  bands->next_slot = (bands->next_slot + 1) % bands->slot_count;
  struct fw_slot *oldest = &bands->slots[bands->next_slot];
  // In a run, a GPU's time is counted by its marks, and the host's time here is that of the output.
  const bool is_overlapped = job->purpose == FW_RUN && bands->slot_count > 1;
  const enum fw_phase phase = fw_enter_phase(is_overlapped ? FW_OUTPUT : FW_COMPUTE);
  if (is_overlapped)
    FW_TRY(fw_stream_follow(slot->band.stream, oldest->band.stream));
  if (first_row < sheet->rows)
    FW_TRY(launch(slot, sheet, first_row));
  if (job->purpose == FW_RUN)
    FW_TRY(write_band(bands, oldest));
  fw_enter_phase(phase);
  return FW_OK;
}

fw_status fw_bands_advance(struct fw_job *job, struct fw_advance *done) {
  struct fw_bands *bands = &job->bands;
  struct fw_sheet *sheet = current_sheet(bands);
  const int64_t round_row = next_row(sheet);
  for (int64_t row = 0; row < sheet->turn_rows; row += sheet->band_rows)
    FW_TRY(take_band(job, sheet, round_row + job->rank * sheet->turn_rows + row));
  sheet->rows_started = fw_min(round_row + job->ranks * sheet->turn_rows, sheet->rows);
  *done = (struct fw_advance){.steps = 1,
                              .work = (double)(sheet->rows_started - round_row) * sheet->work_per_row,
                              .fraction = fraction_done(bands),
                              .finished = fw_bands_are_done(bands) && job->plan.ends_with_sheets};
  return FW_OK;
}

fw_status fw_bands_settle(struct fw_job *job) {
  struct fw_bands *bands = &job->bands;
  if (!bands->sheets)
    return FW_OK;
  for (int i = 0; i < bands->slot_count; i++)
    FW_TRY(write_band(bands, &bands->slots[i]));
  for (struct fw_sheet *sheet = bands->sheets; sheet; sheet = sheet->next) {
    // A row's sums are zero on every rank but one, so adding them is exact.
    FW_TRY(fw_sum_over_ranks(sheet->row_sums + sheet->rows_settled * sheet->sums_per_row,
                             (int)((next_row(sheet) - sheet->rows_settled) * sheet->sums_per_row)));
    FW_TRY(fw_wrapping_sum_over_ranks(&sheet->own_checksum));
    sheet->checksum_settled += sheet->own_checksum;
    sheet->own_checksum = 0;
    sheet->rows_settled = next_row(sheet);
  }
  return fw_band_files_sync(bands);
}
