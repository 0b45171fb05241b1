#include "cpu/reduce/sort.h"

#include <algorithm>

#include "cpu/reduce/lanes.h"
#include "number/math.h"
#include "runtime/memory.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// Unsigned integers in the order of the values, so that one sort serves all but quads.
uint64_t key_of(int64_t x) {
  return static_cast<uint64_t>(x) ^ uint64_t { 1 } << 63;
}

template <class Key, class T>
Key float_key(T x) {
  constexpr Key sign = Key{1} << (8 * sizeof(Key) - 1);
  if (math::isnan(x)) return ~Key{0};
  const Key magnitude = bit_cast<Key>(x) & ~sign;
  return math::signbit(x) ? sign - magnitude : sign + magnitude;
}

uint64_t key_of(double x) { return float_key<uint64_t>(x); }
Uint128 key_of(Quad x) { return float_key<Uint128>(x); }

template <class Key>
struct Item {
  Key key;
  int64_t position;

  bool operator<(const Item& other) const {
    return (key < other.key) | ((key == other.key) & (position < other.position));
  }
};

// By digits from the last, skipping those in which all keys agree. Each part of the lane counts and moves its own.
void radix_sort(Item<uint64_t>* items, int64_t count) {
  constexpr int bits = 9;
  constexpr int64_t buckets = 1 << bits;
  constexpr int64_t part = 1 << 16;
  uint64_t differing = 0;
  for (int64_t i = 0; i < count; ++i) differing |= items[i].key ^ items[0].key;
  const Buffer<Item<uint64_t>> spare(count);
  Item<uint64_t>* from = items;
  Item<uint64_t>* to = spare.data();
  const int64_t parts = divide_up(count, part);
  for (int shift = 0; shift < 64 && differing >> shift != 0; shift += bits, std::swap(from, to)) {
    shift += __builtin_ctzll(differing >> shift);
    std::vector<int64_t> places(parts * buckets);
    const auto for_each_item = [&](const auto& visit) {
      parallel_for(count, part, [&, shift, from](int64_t begin, int64_t end) {
        int64_t* own = &places[begin / part * buckets];
        for (int64_t i = begin; i < end; ++i) visit(from[i], own[from[i].key >> shift & (buckets - 1)]++);
      });
    };
    for_each_item([](const Item<uint64_t>&, int64_t) {});
    int64_t next = 0;
    for (int64_t bucket = 0; bucket < buckets; ++bucket) {
      for (int64_t p = 0; p < parts; ++p) next += std::exchange(places[p * buckets + bucket], next);
    }
    for_each_item([to](const Item<uint64_t>& item, int64_t place) { to[place] = item; });
  }
  if (from != items) std::copy_n(from, count, items);
}

// Sorts runs, then merges them in pairs, so that a long lane uses the threads and can be interrupted.
template <class Key>
void sort_items(Item<Key>* items, int64_t count) {
  if constexpr (std::is_same_v<Key, uint64_t>) {
    if (count > 256) return radix_sort(items, count);
  }
  constexpr int64_t run = 1 << 12;
  parallel_for(count, run, [&](int64_t begin, int64_t end) { std::sort(items + begin, items + end); });
  if (count <= run) return;
  const Buffer<Item<Key>> spare(count);
  Item<Key>* from = items;
  Item<Key>* to = spare.data();
  for (int64_t width = run; width < count; width *= 2, std::swap(from, to)) {
    parallel_for(count, 2 * width, [&](int64_t begin, int64_t end) {
      const Item<Key>* middle = from + std::min(begin + width, end);
      const Item<Key>* left = from + begin;
      const Item<Key>* right = middle;
      Item<Key>* out = to + begin;
      for (; left < middle && right < from + end; ++out) {
        if ((out - to) % (1 << 20) == 0) check_interrupt();
        const bool take_right = right->key < left->key;
        *out = *(take_right ? right : left);
        right += take_right ? 1 : 0;
        left += take_right ? 0 : 1;
      }
      std::copy(right, static_cast<const Item<Key>*>(from + end), std::copy(left, middle, out));
    });
  }
  if (from != items) std::copy_n(from, count, items);
}

// Leaves the wanted items in order at `first`.
template <class Key>
void select_items(Item<Key>* items, int64_t size, int64_t first, int64_t count) {
  // Selecting disturbs the order of equal keys, which the merges rely on.
  if (count > size / 8) return sort_items(items, size);
  int64_t comparisons = 0;
  const auto less = [&](const Item<Key>& a, const Item<Key>& b) {
    if (++comparisons % (1 << 20) == 0) check_interrupt();
    return a < b;
  };
  std::nth_element(items, items + first + count - 1, items + size, less);
  if (first > 0 && count > 1) std::nth_element(items, items + first, items + first + count, less);
  std::sort(items + first, items + first + count, less);
}

}  // namespace

Tensor ranked(const Tensor& input, int64_t dim, bool descending, int64_t first, int64_t count) {
  const Tensor lanes = as_lanes(input, dim, compute_dtype(input.dtype()));
  const int64_t size = lanes.size(-1);
  Shape shape = lanes.shape();
  shape.back() = count;
  const Tensor positions = Tensor::uninitialized(shape, DType::int64);
  auto* out = positions.write<int64_t>();
  visit_computed(input.dtype(), [&](auto zero) {
    using Key = decltype(key_of(zero));
    const auto* values = lanes.read<decltype(zero)>();
    parallel_for(lane_count(positions), grain_for(32 * size), [&](int64_t begin, int64_t end) {
      const Buffer<Item<Key>> items(size);
      const Key flip = descending ? ~Key{0} : 0;
      for (int64_t lane = begin; lane < end; ++lane) {
        for (int64_t i = 0; i < size; ++i) items[i] = {key_of(values[lane * size + i]) ^ flip, i};
        select_items(items.data(), size, first, count);
        for (int64_t i = 0; i < count; ++i) out[lane * count + i] = items[first + i].position;
      }
    });
  });
  return from_lanes(positions, dim, input.rank(), DType::int64);
}

Tensor search_sorted(const Tensor& sorted, const Tensor& values, bool right) {
  const Tensor lanes = packed(sorted, compute_dtype(sorted.dtype()));
  const Tensor wanted = packed(values, lanes.dtype());
  Tensor result = Tensor::uninitialized(values.shape(), DType::int64);
  auto* out = result.write<int64_t>();
  const int64_t size = lanes.size(-1);
  const int64_t per_lane = sorted.rank() == 1 ? result.numel() : values.size(-1);
  visit_computed(lanes.dtype(), [&](auto zero) {
    using T = decltype(zero);
    parallel_each(result.numel(), grain_for(64), [&, first = lanes.read<T>(), x = wanted.read<T>()](int64_t i) {
      const T* lane = first + i / per_lane * size;
      const auto key = key_of(x[i]);
      out[i] = std::partition_point(lane, lane + size,
                                    [&](T element) { return right ? key_of(element) <= key : key_of(element) < key; }) -
               lane;
    });
  });
  return result;
}

}  // namespace qt::cpu
