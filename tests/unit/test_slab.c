#include "tests/unit/unit.h"

#include "core/slab.h"

TEST(slabs_cover_the_count_evenly_and_know_their_owners) {
  for (int trial = 0; trial < 2000; trial++) {
    const int64_t total = random_below(200), granule = 1 + random_below(9), ranks = 1 + random_below(12);
    const int64_t longest = fw_slab_of(total, granule, 0, ranks).count;
    int64_t next = 0;
    for (int rank = 0; rank < ranks; rank++) {
      const struct fw_slab slab = fw_slab_of(total, granule, rank, ranks);
      assert_int_equal(slab.first, next);
      assert_true(slab.first % granule == 0 || slab.first == total);
      assert_in_range(longest - fw_round_up(slab.count, granule) + granule, 1, 2 * granule);
      for (; next < slab.first + slab.count; next++)
        assert_int_equal(fw_slab_owner(total, granule, next, ranks), rank);
    }
    assert_int_equal(next, total);
  }
}

TEST(slabs_overlap_where_both_hold_an_index) {
  const struct fw_slab common = fw_slab_overlap((struct fw_slab){2, 5}, (struct fw_slab){4, 10});
  assert_int_equal(common.first, 4);
  assert_int_equal(common.count, 3);
  assert_int_equal(fw_slab_overlap((struct fw_slab){2, 5}, (struct fw_slab){9, 1}).count, 0);
}
