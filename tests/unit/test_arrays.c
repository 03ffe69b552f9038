#include "tests/unit/unit.h"

#include "io/arrays.h"

static struct fw_array random_array(struct fw_arena *arena) {
  struct fw_array array = {"/a", "1", "a test", random_below(2) ? FW_FLOAT32 : FW_COMPLEX128,
                           1 + (int)random_below(4)};
  for (int axis = 0; axis < array.axes; axis++)
    array.shape[axis] = 1 + random_below(6);
  const struct fw_box whole = fw_whole_box(&array);
  const size_t bytes = (size_t)fw_box_size(&whole, array.axes) * fw_element_bytes(array.element);
  unsigned char *data = array.data = fw_allocate(arena, 1, bytes);
  for (size_t i = 0; i < bytes; i++)
    data[i] = (unsigned char)random_below(64);
  return array;
}

// Element by element, which is the plainest way.
static void *copy_box(struct fw_arena *arena, const struct fw_array *array, const struct fw_box *box) {
  const size_t size = fw_element_bytes(array->element);
  const int64_t count = fw_box_size(box, array->axes);
  char *copy = fw_allocate(arena, (size_t)count, size);
  for (int64_t i = 0; i < count; i++) {
    int64_t index = 0, stride = 1, rest = i;
    for (int axis = array->axes - 1; axis >= 0; stride *= array->shape[axis], axis--) {
      index += (box->start[axis] + rest % box->count[axis]) * stride;
      rest /= box->count[axis];
    }
    memcpy(copy + (size_t)i * size, (char *)array->data + (size_t)index * size, size);
  }
  return copy;
}

TEST(checksum_is_the_same_however_an_array_is_cut) {
  for (int trial = 0; trial < 300; trial++) {
    const struct fw_array array = random_array(arena);
    const struct fw_box whole = fw_whole_box(&array);
    const int axis = (int)random_below(array.axes);
    struct fw_box halves[2] = {whole, whole};
    halves[1].start[axis] = halves[0].count[axis] = random_below(array.shape[axis] + 1);
    halves[1].count[axis] -= halves[0].count[axis];
    const int64_t most = 1 + random_below(40);
    int64_t elements = 0;
    uint64_t sum = 0;
    for (int half = 0; half < 2; half++)
      for (struct fw_box piece = {0}; fw_next_piece(&halves[half], array.axes, most, &piece);) {
        assert_in_range(fw_box_size(&piece, array.axes), 1, most);
        elements += fw_box_size(&piece, array.axes);
        sum += fw_box_checksum(&array, &piece, copy_box(arena, &array, &piece));
      }
    assert_int_equal(elements, fw_box_size(&whole, array.axes));
    assert_int_equal(sum, fw_box_checksum(&array, &whole, array.data));
  }
}

TEST(checksum_of_one_zero_is_the_first_output_of_splitmix64) {
  const struct fw_array array = {.element = FW_UINT64, .axes = 1, .shape = {1}};
  const struct fw_box whole = fw_whole_box(&array);
  assert_int_equal(fw_box_checksum(&array, &whole, &(uint64_t){0}), UINT64_C(0xe220a8397b1dcdaf));
}

enum { ROWS = 5, COLUMNS = 3 };

// State that is held transposed.
static fw_status get_transposed(void *context, const struct fw_box *box, void *buffer) {
  for (int64_t i = 0; i < box->count[0] * COLUMNS; i++)
    ((double *)buffer)[i] = ((double *)context)[i % COLUMNS * ROWS + box->start[0] + i / COLUMNS];
  return FW_OK;
}

static fw_status put_transposed(void *context, const struct fw_box *box, void *buffer) {
  for (int64_t i = 0; i < box->count[0] * COLUMNS; i++)
    ((double *)context)[i % COLUMNS * ROWS + box->start[0] + i / COLUMNS] = ((double *)buffer)[i];
  return FW_OK;
}

static struct fw_contents state_in(struct fw_arena *arena, double *values) {
  struct fw_contents state = {.arena = arena};
  fw_add_array(&state, (struct fw_array){"/state/u",
                                         "1",
                                         "a test",
                                         FW_FLOAT64,
                                         2,
                                         {ROWS, COLUMNS},
                                         .holding = FW_SPLIT,
                                         .owned = {.count = {ROWS, COLUMNS}},
                                         .get = get_transposed,
                                         .put = put_transposed,
                                         .context = values});
  return state;
}

static fw_status restore(const struct fw_contents *state) {
  struct fw_h5 file;
  FW_TRY(fw_h5_open(&file, "state.h5"));
  const fw_status status = fw_restore_state(&file, state);
  assert_ok(fw_h5_close(&file));
  return status;
}

TEST(state_comes_back_and_damage_is_noticed) {
  double saved[ROWS * COLUMNS], restored[ROWS * COLUMNS] = {0};
  for (int i = 0; i < ROWS * COLUMNS; i++)
    saved[i] = random_between(-1, 1);
  struct fw_contents from = state_in(arena, saved), to = state_in(arena, restored);
  assert_ok(fw_save_state("state.h5", &from));
  assert_ok(restore(&to));
  assert_memory_equal(saved, restored, sizeof saved);

  to.arrays[0].shape[0]++;
  assert_status(restore(&to), FW_FAILED, "does not have the shape");
  to.arrays[0].shape[0]--;

  struct fw_h5 file;
  assert_ok(fw_h5_open_together(&file, "state.h5"));
  assert_ok(fw_h5_write(&file, "/state/u", FW_FLOAT64, &(struct fw_box){{2, 1}, {1, 1}}, &(double){0.5}));
  assert_ok(fw_h5_close(&file));
  assert_status(restore(&to), FW_FAILED, "fails its checksum");
}

TEST(state_that_is_not_finite_replaces_nothing) {
  double saved[ROWS * COLUMNS] = {1, 2, 3}, restored[ROWS * COLUMNS] = {0};
  struct fw_contents from = state_in(arena, saved), to = state_in(arena, restored);
  assert_ok(fw_save_state("state.h5", &from));
  saved[1] = NAN;
  assert_status(fw_save_state("state.h5", &from), FW_FAILED, "no longer finite");
  assert_ok(restore(&to));
  assert_near(restored[1], 2, 0);
}
