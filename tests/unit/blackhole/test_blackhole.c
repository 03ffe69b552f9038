#include "blackhole/sweep.h"
#include "core/log.h"
#include "driver/job.h"
#include "io/files.h"
#include "tests/unit/unit.h"

extern const struct fw_solver blackhole_solver;

TEST(blackhole_isco_is_marginally_stable) {
  assert_true(bh_isco(0) == 6);
  assert_near(bh_isco(1e-10), 6 - 4e-10 * sqrt(2. / 3), 2e-15);
  for (int i = 0; i < 1000; i++) {
    const double a = random_between(-1, 1), r = bh_isco(a);
    assert_near(r * r - 6 * r + 8 * a * sqrt(r) - 3 * a * a, 0, 1e-13);
    assert_true(a > 0 ? r > 1 && r < 6 : r > 6 && r < 9);
  }
}

// Computes every band of a case on the CPU, and adds up the first row sum of each of its sheets.
static void add_up_sheets(struct fw_arena *arena, const char *text, double *totals) {
  const struct fw_solver *const solvers[] = {&blackhole_solver, NULL};
  const struct fw_request request = {.case_path = "case.yaml", .case_text = text, .device = FW_CPU_DEVICE};
  struct fw_job job;
  fw_set_quiet(true);
  assert_ok(fw_job_plan(&job, arena, solvers, FW_BENCH, &request));
  assert_ok(fw_job_create(&job));
  const struct fw_slot *slot = &job.bands.slots[0];
  for (struct fw_advance done = {0}; !done.finished;) {
    assert_ok(fw_job_advance(&job, 1, &done));
    int index = 0;
    for (const struct fw_sheet *sheet = job.bands.sheets; sheet != slot->sheet; sheet = sheet->next)
      index++;
    for (int64_t row = 0; row < slot->band.rows && slot->sheet->sums_per_row; row++)
      totals[index] += slot->band.row_sums[row * slot->sheet->sums_per_row];
  }
}

// Sizes that fill no vector, so that the sanitizers see every kernel's ragged end.
TEST(blackhole_images_hold_the_flux_of_their_line_profiles) {
  static const char *const methods[] = {"analytic", "pixel", "table", "circle"};
  const char rays[] = "0 -7\n3 4\n-8 0.5\n";
  assert_ok(fw_replace_file("rays.txt", rays, strlen(rays)));
  for (int i = 0; i < 4; i++) {
    enum { IMAGE, POINTS, CROSSINGS, LINE_PROFILE, SPECTRUM, DISK, SHEETS };
    double totals[SHEETS] = {0};
    add_up_sheets(
        arena,
        fw_format(arena,
                  "{solver: blackhole, method: %s, precision: %s, inclination: [40, 70],"
                  " disk: {r_out: 10, radii: [7, 8, 9]}, image: {size: [131, 127], supersample: 2},"
                  " points: {file: rays.txt, crossings: 3}, line_profile: {bins: 7},"
                  " spectrum: {mass_msun: 10, accretion_g_per_s: 1e18, distance_kpc: 1, energies_kev: 1}}",
                  methods[i], i % 2 ? "single" : "double"),
        totals);
    assert_near(totals[IMAGE] / totals[LINE_PROFILE], 1, 3e-3);
  }
}
