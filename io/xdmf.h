// XDMF files, which tell ParaView and VisIt what a series of HDF5 files holds. Nothing here is collective.
#pragma once

#include "io/contents.h"

// A dataset with a value at every point; that of a vector has a last axis of 3.
struct fw_xdmf_field {
  const char *name, *dataset;
  enum fw_element element; // a real or an integer type
  bool is_vector;
};

struct fw_xdmf_frame {
  double time;
  const char *file;  // relative to the XDMF file; readers cut it at a ':'
  const char *group; // goes in front of the fields' datasets, as in "/frames/12"; may be NULL
};

// Loose points where `positions` is given, else the nodes of a regular grid.
struct fw_xdmf {
  struct {
    int64_t count;
    const char *positions; // a dataset of doubles, [count][3]
  } points;
  struct {
    int64_t size[3]; // like the other two along x, y, z; the datasets are [z][y][x]
    double origin[3], spacing[3];
  } grid;
  const struct fw_xdmf_field *fields;
  int field_count;
  const struct fw_xdmf_frame *frames;
  int64_t frame_count;
};

// Replaces the file by a rename, so it can be written again as the series grows.
fw_status fw_xdmf_write(const char *path, const struct fw_xdmf *series);
