#include "io/xdmf.h"

#include "io/files.h"
#include "io/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void put_escaped(FILE *to, const char *text) {
  for (; *text; text++) {
    if (strchr("&<>\"'\t\n\r", *text))
      fprintf(to, "&#%d;", *text);
    else
      fputc((unsigned char)*text < ' ' ? '?' : *text, to); // XML cannot hold the other control characters
  }
}

static void put_extents(FILE *to, const struct fw_xdmf *series) {
  const int64_t *size = series->grid.size;
  if (series->points.positions)
    fprintf(to, "%ld", series->points.count);
  else
    fprintf(to, "%ld %ld %ld", size[2], size[1], size[0]);
}

static void put_dataset(FILE *to, const struct fw_xdmf *series, const struct fw_xdmf_frame *frame,
                        const struct fw_xdmf_field *field) {
  const enum fw_element element = field->element;
  const char *type = element == FW_FLOAT64 || element == FW_FLOAT32 ? "Float"
                     : element == FW_INT64 || element == FW_INT32   ? "Int"
                                                                    : "UInt";
  fputs("<DataItem Dimensions=\"", to);
  put_extents(to, series);
  fprintf(to, "%s\" NumberType=\"%s\" Precision=\"%zu\" Format=\"HDF\">", field->is_vector ? " 3" : "", type,
          fw_element_bytes(element));
  put_escaped(to, frame->file);
  fputc(':', to);
  put_escaped(to, frame->group ? frame->group : "");
  put_escaped(to, field->dataset);
  fputs("</DataItem>", to);
}

static void put_points(FILE *to, const struct fw_xdmf *series, const struct fw_xdmf_frame *frame) {
  fprintf(to, "  <Topology TopologyType=\"Polyvertex\" NumberOfElements=\"%ld\" NodesPerElement=\"1\"/>\n",
          series->points.count);
  fputs("  <Geometry GeometryType=\"XYZ\">", to);
  put_dataset(to, series, frame, &(struct fw_xdmf_field){"", series->points.positions, FW_FLOAT64, true});
  fputs("</Geometry>\n", to);
}

// XDMF lists the slowest axis first, here too.
static void put_triple(FILE *to, const double xyz[3]) {
  fprintf(
      to,
      "<DataItem Dimensions=\"3\" NumberType=\"Float\" Precision=\"8\" Format=\"XML\">%s %s %s</DataItem>",
      fw_number_label(xyz[2]).text, fw_number_label(xyz[1]).text, fw_number_label(xyz[0]).text);
}

static void put_grid(FILE *to, const struct fw_xdmf *series) {
  fputs("  <Topology TopologyType=\"3DCoRectMesh\" Dimensions=\"", to);
  put_extents(to, series);
  fputs("\"/>\n  <Geometry GeometryType=\"ORIGIN_DXDYDZ\">", to);
  put_triple(to, series->grid.origin);
  put_triple(to, series->grid.spacing);
  fputs("</Geometry>\n", to);
}

static void put_frame(FILE *to, const struct fw_xdmf *series, const struct fw_xdmf_frame *frame) {
  fprintf(to, " <Grid Name=\"frame\" GridType=\"Uniform\"><Time Value=\"%s\"/>\n",
          fw_number_label(frame->time).text);
  if (series->points.positions)
    put_points(to, series, frame);
  else
    put_grid(to, series);
  for (int i = 0; i < series->field_count; i++) {
    const struct fw_xdmf_field *field = &series->fields[i];
    fputs("  <Attribute Name=\"", to);
    put_escaped(to, field->name);
    fprintf(to, "\" AttributeType=\"%s\" Center=\"Node\">", field->is_vector ? "Vector" : "Scalar");
    put_dataset(to, series, frame, field);
    fputs("</Attribute>\n", to);
  }
  fputs(" </Grid>\n", to);
}

fw_status fw_xdmf_write(const char *path, const struct fw_xdmf *series) {
  FW_LOCAL_ARENA(arena);
  struct fw_printing *xml = fw_start_printing(&arena);
  FILE *to = xml->stream;
  fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\"><Domain>\n"
        "<Grid Name=\"series\" GridType=\"Collection\" CollectionType=\"Temporal\">\n",
        to);
  for (int64_t i = 0; i < series->frame_count; i++)
    put_frame(to, series, &series->frames[i]);
  fputs("</Grid>\n</Domain></Xdmf>\n", to);
  fw_end_printing(xml);
  return fw_replace_file(path, xml->text, xml->length);
}
