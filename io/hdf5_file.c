#include "io/hdf5_file.h"

#include "core/ranks.h"
#include "io/files.h"
#include "io/hdf5_scoped.h"

#include <fcntl.h>
#include <hdf5_hl.h>
#include <stdlib.h>
#include <string.h>

static char cause[256];

// HDF5's innermost message, or the system's own where that quotes one.
static herr_t keep_cause(unsigned depth, const H5E_error2_t *error, void *unused) {
  const char *const marker = "error message = '";
  const char *quoted = strstr(error->desc, marker);
  const char *text = quoted ? quoted + strlen(marker) : error->desc;
  if (depth == 0 && !*cause)
    snprintf(cause, sizeof cause, "%.*s", (int)strcspn(text, quoted ? "'" : "\n"), text);
  return 0;
}

// Runs at once on a failure: the next call clears the stack, and a later failure is only a consequence.
static herr_t note_failure(hid_t stack, void *unused) {
  return H5Ewalk2(stack, H5E_WALK_UPWARD, keep_cause, NULL);
}

static fw_status verdict(bool succeeded, const char *verb, const char *object, const char *path) {
  if (succeeded)
    return FW_OK;
  fw_set_message("cannot %s %s%s%s: %s", verb, object, *object ? " in " : "", path, cause);
  *cause = 0;
  return FW_FAILED;
}

static hid_t file_access(void) {
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, note_failure, NULL);
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18); // which checksums the metadata
  H5Pset_file_locking(access, false, true); // the run folder has its own lock, and Lustre may have none
  H5Pset_alignment(access, 1 << 20, 4096);
  return access;
}

static hid_t create_type(enum fw_element element) {
  if (element == FW_COMPLEX128 || element == FW_COMPLEX64) {
    const hid_t part = element == FW_COMPLEX128 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT;
    const hid_t pair = H5Tcreate(H5T_COMPOUND, fw_element_bytes(element));
    H5Tinsert(pair, "r", 0, part);
    H5Tinsert(pair, "i", fw_element_bytes(element) / 2, part);
    return pair;
  }
  if (element == FW_STRING) {
    const hid_t text = H5Tcopy(H5T_C_S1);
    H5Tset_size(text, H5T_VARIABLE);
    H5Tset_cset(text, H5T_CSET_UTF8);
    return text;
  }
  const hid_t natives[] = {
      [FW_FLOAT64] = H5T_NATIVE_DOUBLE, [FW_FLOAT32] = H5T_NATIVE_FLOAT, [FW_INT64] = H5T_NATIVE_INT64,
      [FW_INT32] = H5T_NATIVE_INT32,    [FW_UINT64] = H5T_NATIVE_UINT64, [FW_UINT32] = H5T_NATIVE_UINT32};
  return H5Tcopy(natives[element]);
}

static hid_t create_space(int axes, const int64_t *shape) {
  return axes ? H5Screate_simple(axes, (const hsize_t *)shape, NULL) : H5Screate(H5S_SCALAR);
}

static hid_t making_groups(void) {
  const hid_t links = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_create_intermediate_group(links, 1);
  return links;
}

static bool has_object(hid_t file, const char *object) {
  SCOPED opened = H5Oopen(file, object, H5P_DEFAULT);
  *cause = 0;
  return opened >= 0;
}

static bool put_attribute(hid_t file, const struct fw_attribute *attribute) {
  SCOPED links = making_groups();
  SCOPED object = has_object(file, attribute->object)
                      ? H5Oopen(file, attribute->object, H5P_DEFAULT)
                      : H5Gcreate2(file, attribute->object, links, H5P_DEFAULT, H5P_DEFAULT);
  if (H5Aexists(object, attribute->name) > 0)
    H5Adelete(object, attribute->name);
  SCOPED type = create_type(attribute->element);
  const int64_t shape[2] = {attribute->rows, attribute->count};
  SCOPED space = attribute->rows > 0 ? create_space(2, shape) : create_space(attribute->count > 0, shape + 1);
  SCOPED created = H5Acreate2(object, attribute->name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  return H5Awrite(created, type, attribute->values) >= 0;
}

static bool put_label(hid_t file, const char *dataset, const char *name, const char *text) {
  return !text || put_attribute(file, &(struct fw_attribute){dataset, name, FW_STRING, 0, &text});
}

static bool put_array(hid_t file, const struct fw_array *array) {
  if (has_object(file, array->path))
    H5Ldelete(file, array->path, H5P_DEFAULT);
  SCOPED links = making_groups();
  SCOPED layout = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_alloc_time(layout, H5D_ALLOC_TIME_EARLY);
  if (array->element != FW_STRING)
    H5Pset_fill_time(layout, H5D_FILL_TIME_NEVER);
  SCOPED type = create_type(array->element);
  SCOPED space = create_space(array->axes, array->shape);
  SCOPED dataset = H5Dcreate2(file, array->path, type, space, links, layout, H5P_DEFAULT);
  const bool has_data = array->holding == FW_WHOLE && H5Sget_simple_extent_npoints(space) > 0;
  return dataset >= 0 &&
         (!has_data || H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array->data) >= 0) &&
         put_label(file, array->path, "units", array->units) &&
         put_label(file, array->path, "description", array->description);
}

static bool attach_scales(hid_t file, const struct fw_array *array) {
  for (int axis = 0; axis < array->axes; axis++) {
    if (!array->scales[axis])
      continue;
    const char *name = fw_name_of(array->scales[axis]);
    SCOPED dataset = H5Dopen2(file, array->path, H5P_DEFAULT);
    SCOPED scale = H5Dopen2(file, array->scales[axis], H5P_DEFAULT);
    if ((H5DSis_scale(scale) <= 0 && H5DSset_scale(scale, name) < 0) ||
        H5DSattach_scale(dataset, scale, (unsigned)axis) < 0 ||
        H5DSset_label(dataset, (unsigned)axis, name) < 0)
      return false;
  }
  return true;
}

static fw_status lay_out(const char *path, const struct fw_contents *contents, bool is_new) {
  SCOPED access = file_access();
  const hid_t file =
      is_new ? H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access) : H5Fopen(path, H5F_ACC_RDWR, access);
  FW_TRY(verdict(file >= 0, is_new ? "create" : "open", "", path));
  for (int64_t i = 0; i < contents->array_count; i++)
    FW_TRY(verdict(put_array(file, &contents->arrays[i]), "write", contents->arrays[i].path, path));
  for (int64_t i = 0; i < contents->array_count; i++)
    FW_TRY(verdict(attach_scales(file, &contents->arrays[i]), "label", contents->arrays[i].path, path));
  for (int64_t i = 0; i < contents->attribute_count; i++)
    FW_TRY(
        verdict(put_attribute(file, &contents->attributes[i]), "write", contents->attributes[i].name, path));
  FW_TRY(verdict(H5Fclose(file) >= 0, "write", "", path));
  return fw_reserve_file(path, fw_file_bytes(path));
}

fw_status fw_h5_create(const char *path, const struct fw_contents *contents) {
  return FW_ON_RANK_0(lay_out(path, contents, true));
}

fw_status fw_h5_extend(const char *path, const struct fw_contents *contents) {
  FW_TRY(fw_barrier()); // every rank has closed it
  return FW_ON_RANK_0(lay_out(path, contents, false));
}

fw_status fw_h5_extend_alone(const char *path, const struct fw_contents *contents) {
  FW_LOCAL_ARENA(arena);
  int descriptor = -1;
  FW_TRY(lay_out(path, contents, false));
  FW_TRY(fw_open_file(&arena, path, O_RDONLY, &descriptor));
  fw_start_writeback(descriptor);
  return FW_OK;
}

fw_status fw_h5_open_together(struct fw_h5 *file, const char *path) {
  SCOPED access = file_access();
  if (fw_ranks() > 1)
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  H5Pset_sieve_buf_size(access,
                        0); // sieving rewrites the bytes around a box, and hides a failure until closing
  *file = (struct fw_h5){path, H5Fopen(path, H5F_ACC_RDWR, access)};
  return verdict(file->id >= 0, "open", "", path);
}

bool fw_is_hdf5(const char *path) {
  SCOPED access = file_access(); // which silences HDF5's own messages
  const bool is_hdf5 = access > 0 && fw_file_bytes(path) > 0 && H5Fis_hdf5(path) > 0;
  *cause = 0;
  return is_hdf5;
}

fw_status fw_h5_open(struct fw_h5 *file, const char *path) {
  SCOPED access = file_access();
  *file = (struct fw_h5){path, H5Fopen(path, H5F_ACC_RDONLY, access)};
  return verdict(file->id >= 0, "open", "", path);
}

fw_status fw_h5_flush(struct fw_h5 *file) {
  FW_TRY(verdict(H5Fflush(file->id, H5F_SCOPE_GLOBAL) >= 0, "write", "", file->path));
  if (fw_ranks() > 1)
    return FW_OK; // through MPI-IO that has synced
  int *descriptor = NULL;
  FW_TRY(
      verdict(H5Fget_vfd_handle(file->id, H5P_DEFAULT, (void **)&descriptor) >= 0, "write", "", file->path));
  return fw_sync_file(*descriptor, file->path);
}

fw_status fw_h5_close(struct fw_h5 *file) {
  return verdict(H5Fclose(file->id) >= 0, "close", "", file->path);
}

static bool transfer(hid_t file, const char *path, enum fw_element element, const struct fw_box *box,
                     const void *from, void *to) {
  SCOPED dataset = H5Dopen2(file, path, H5P_DEFAULT);
  SCOPED space = H5Dget_space(dataset);
  const int axes = H5Sget_simple_extent_ndims(space);
  if (axes < 0 || axes > FW_MOST_AXES ||
      (axes > 0 && H5Sselect_hyperslab(space, H5S_SELECT_SET, (const hsize_t *)box->start, NULL,
                                       (const hsize_t *)box->count, NULL) < 0))
    return false;
  SCOPED memory = create_space(axes, box->count);
  SCOPED type = create_type(element);
  return (from ? H5Dwrite(dataset, type, memory, space, H5P_DEFAULT, from)
               : H5Dread(dataset, type, memory, space, H5P_DEFAULT, to)) >= 0;
}

fw_status fw_h5_write(struct fw_h5 *file, const char *dataset, enum fw_element element,
                      const struct fw_box *box, const void *data) {
  return verdict(transfer(file->id, dataset, element, box, data, NULL), "write", dataset, file->path);
}

fw_status fw_h5_read(struct fw_h5 *file, const char *dataset, enum fw_element element,
                     const struct fw_box *box, void *data) {
  return verdict(transfer(file->id, dataset, element, box, NULL, data), "read", dataset, file->path);
}

bool fw_h5_has(struct fw_h5 *file, const char *object) {
  return has_object(file->id, object);
}

fw_status fw_h5_shape(struct fw_h5 *file, const char *dataset, int *axes, int64_t shape[FW_MOST_AXES]) {
  SCOPED opened = H5Dopen2(file->id, dataset, H5P_DEFAULT);
  SCOPED space = H5Dget_space(opened);
  hsize_t extents[H5S_MAX_RANK] = {0};
  *axes = H5Sget_simple_extent_dims(space, extents, NULL);
  FW_TRY(verdict(*axes >= 0, "read", dataset, file->path));
  if (*axes > FW_MOST_AXES)
    return fw_fail("%s in %s has more than %d axes", dataset, file->path, FW_MOST_AXES);
  memcpy(shape, extents, FW_MOST_AXES * sizeof *shape);
  return FW_OK;
}

fw_status fw_h5_extent(struct fw_h5 *file, const char *dataset, struct fw_extent *extent) {
  SCOPED opened = H5Dopen2(file->id, dataset, H5P_DEFAULT);
  const hsize_t bytes = H5Dget_storage_size(opened);
  const haddr_t offset = bytes ? H5Dget_offset(opened) : 0;
  *extent = (struct fw_extent){(int64_t)offset, (int64_t)bytes};
  return verdict(opened >= 0 && offset != HADDR_UNDEF, "read", dataset, file->path);
}

fw_status fw_h5_read_value(struct fw_h5 *file, const char *object, const char *name, enum fw_element element,
                           void *value) {
  SCOPED attribute = H5Aopen_by_name(file->id, object, name, H5P_DEFAULT, H5P_DEFAULT);
  SCOPED space = H5Aget_space(attribute);
  SCOPED type = create_type(element);
  return verdict(H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, type, value) >= 0, "read",
                 name, file->path);
}

fw_status fw_h5_read_text(struct fw_h5 *file, const char *object, const char *name, struct fw_arena *arena,
                          char **text) {
  char *stored = NULL;
  FW_TRY(fw_h5_read_value(file, object, name, FW_STRING, &stored));
  *text = fw_format(arena, "%s", stored ? stored : "");
  H5free_memory(stored);
  return FW_OK;
}

const char *fw_h5_library_version(void) {
  static char text[32];
  unsigned major = 0, minor = 0, release = 0;
  H5get_libversion(&major, &minor, &release);
  snprintf(text, sizeof text, "HDF5 %u.%u.%u", major, minor, release);
  return text;
}
