// The smallest whole solver: one sheet, and nothing else.
#include "driver/solver.h"
#include "mandelbrot/kernels.h"

static const struct fw_key keys[] = {
    FW_SOLVER_KEY("mandelbrot"),
    {"size", FW_INTEGER, .list = {1, 2}, .range = "[2, 1048576]", .preset = "1024",
     .help = "Pixels along x and y; one size means a square."},
    {"x", FW_NUMBER, .list = {2, 2}, .range = "[-100, 100]", .preset = "[-2, 1]",
     .help = "Real parts of the first and the last column."},
    {"y", FW_NUMBER, .list = {2, 2}, .range = "[-100, 100]", .preset = "[-1.5, 1.5]",
     .help = "Imaginary parts of the first and the last row."},
    {"iterations", FW_INTEGER, .range = "[1, 1e9]", .preset = "1000", .help = "Where the count stops."},
    {0},
};

struct mandelbrot {
  struct mandelbrot_view view;
  const struct mandelbrot_kernels *kernels;
};

static fw_status compute(void *context, const struct fw_band *band) {
  const struct mandelbrot *self = context;
  return self->kernels->count(band->stream, self->view, band->first_row, band->rows, band->layers[0]);
}

static struct fw_array axis(struct fw_job *job, const char *path, const char *description, int64_t count,
                            double first, double step) {
  double *values = FW_NEW(job->arena, double, count);
  for (int64_t i = 0; i < count; i++)
    values[i] = first + (double)i * step;
  return (struct fw_array){path, "1", description, FW_FLOAT64, 1, {count}, .data = values};
}

static fw_status plan(struct fw_job *job, void **context) {
  const struct fw_node *given = job->parameters;
  const int64_t columns = fw_integer(given, "size.0");
  const int64_t rows = fw_count(given, "size") == 2 ? fw_integer(given, "size.1") : columns;
  const double x0 = fw_number(given, "x.0"), dx = (fw_number(given, "x.1") - x0) / (double)(columns - 1);
  const double y0 = fw_number(given, "y.0"), dy = (fw_number(given, "y.1") - y0) / (double)(rows - 1);
  struct mandelbrot *self = *context = FW_NEW(job->arena, struct mandelbrot, 1);
  self->view = (struct mandelbrot_view){x0, dx, y0, dy, columns, (int32_t)fw_integer(given, "iterations")};
  self->kernels = FW_PICK_KERNELS(mandelbrot_kernels, job->device.instructions, FW_DOUBLE);
  job->plan.size_key = "size";
  fw_add_sheet(job,
               &(struct fw_sheet){
                   .rows = rows,
                   .columns = columns,
                   .row_multiple = 1,
                   .row_axis = axis(job, "/image/y", "imaginary part of c", rows, y0, dy),
                   .column_axis = axis(job, "/image/x", "real part of c", columns, x0, dx),
                   .layers = {{"/image/iterations", "1", "steps of z^2 + c that leave |z| <= 2", FW_INT32}},
                   .layer_count = 1,
                   .work_per_row = (double)columns,
                   .compute = compute,
                   .context = self,
               });
  return FW_OK;
}

const struct fw_solver mandelbrot_solver = {
    .name = "mandelbrot",
    .summary = "escape counts of the Mandelbrot set, for trying out a machine",
    .work_unit = "pixels",
    .keys = keys,
    .plan = plan,
};
