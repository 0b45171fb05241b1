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
  const Key magnitude = bit_cast<Key>(x) & ~sign;
  // Signs are random, so a branch on them would be slow.
  const Key negative = -Key{math::signbit(x)};
  return math::isnan(x) ? ~Key{0} : sign + ((magnitude ^ negative) - negative);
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

// As std::nth_element(), but with no branch on the data in its inner loop. No two items are equal.
template <class Key>
void partition_at(Item<Key>* first, Item<Key>* place, Item<Key>* last) {
  // Fair pivots never need so many rounds.
  constexpr int most_rounds = 64;
  for (int round = 0; round < most_rounds && last - first > 1; ++round) {
    // The median of three goes last, as the pivot.
    Item<Key>& middle = first[(last - first) / 2];
    if (middle < first[0]) std::swap(middle, first[0]);
    if (last[-1] < first[0]) std::swap(last[-1], first[0]);
    if (middle < last[-1]) std::swap(middle, last[-1]);
    const Item<Key> pivot = last[-1];
    Item<Key>* split = first;
    for (Item<Key>* next = first; next != last - 1; ++next) {
      const Item<Key> item = std::exchange(*next, *split);
      *split = item;
      split += static_cast<int>(item < pivot);
    }
    std::swap(*split, last[-1]);
    if (split == place) return;
    if (place < split) last = split;
    if (place > split) first = split + 1;
  }
  std::nth_element(first, place, last);
}

// Leaves the wanted items in order at `first`.
template <class Key>
void select_items(Item<Key>* items, int64_t size, int64_t first, int64_t count) {
  // Selecting disturbs the order of equal keys, which the merges rely on.
  if (count > size / 8) return sort_items(items, size);
  partition_at(items, items + first + count - 1, items + size);
  if (first > 0 && count > 1) partition_at(items, items + first, items + first + count);
  std::sort(items + first, items + first + count);
}

// The part of a lane that has been copied to the items: how many there are, and how many of the others are smaller.
struct Candidates {
  int64_t count;
  int64_t below;
};

template <class T>
struct Lane {
  using Key = decltype(key_of(T()));
  const T* values;
  int64_t size;
  bool descending;

  Item<Key> item(int64_t i) const { return {key_of(values[i]) ^ -Key{descending}, i}; }
  // This is quicker than comparing keys. It is false for a NaN.
  bool is_past(int64_t i, T bound) const { return descending ? values[i] < bound : values[i] > bound; }
};

// Calls visit(i) for each position of a lane.
template <class F>
void for_each_position(int64_t size, const F& visit) {
  constexpr int64_t between_checks = 1 << 20;
  for (int64_t begin = 0; begin < size; begin += between_checks) {
    if (begin > 0) check_interrupt();
    for (int64_t i = begin, end = std::min(size, begin + between_checks); i < end; ++i) visit(i);
  }
}

// Keeps the `count` smallest in order. Few items get past the largest of those, unless the lane is sorted backward.
template <class T, class Key>
void keep_smallest(const Lane<T> lane, int64_t count, Item<Key>* items) {
  T bound = 0;
  for_each_position(lane.size, [&](int64_t i) {
    if (i >= count && lane.is_past(i, bound)) return;
    const Item<Key> item = lane.item(i);
    int64_t place = std::min(i, count);
    for (; place > 0 && item.key < items[place - 1].key; --place) items[place] = items[place - 1];
    items[place] = item;
    bound = lane.values[items[std::min(i, count - 1)].position];
  });
}

// Copies those between two bounds that a sample suggests, as Floyd and Rivest do. If that misses one of the wanted
// ranks, which is rare, it copies them all.
template <class T, class Key>
Candidates copy_candidates(const Lane<T> lane, int64_t first, int64_t count, Item<Key>* items) {
  const int64_t size = lane.size;
  constexpr int64_t shortest_sampled = 256;
  if (size >= shortest_sampled && count <= size / 4) {
    const auto stride = static_cast<int64_t>(2 * std::cbrt(size));
    const int64_t sampled = size / stride;
    for (int64_t i = 0; i < sampled; ++i) items[i] = lane.item(i * stride + i % stride);
    // Three standard deviations of a rank in the sample, and a little more for the skew near its ends.
    const auto bound = [&](int64_t rank, int side, Item<Key> beyond) {
      const double share = static_cast<double>(rank) / static_cast<double>(size);
      const double expected = share * static_cast<double>(sampled);
      const int64_t place = std::llround(expected + side * (3 * std::sqrt(expected * (1 - share)) + 2));
      if (place < 0 || place >= sampled) return beyond;
      partition_at(items, items + place, items + sampled);
      return items[place];
    };
    const Item<Key> low = bound(first, -1, {0, 0});
    const Item<Key> high = bound(first + count, 1, {~Key{0}, size});
    Candidates found{0, 0};
    for_each_position(size, [&](int64_t i) {
      const Item<Key> item = lane.item(i);
      items[found.count] = item;
      const bool is_below = item < low;
      found.below += static_cast<int>(is_below);
      found.count += static_cast<int>(!is_below & (item < high));
    });
    if (found.below <= first && first + count <= found.below + found.count) return found;
  }
  for (int64_t i = 0; i < size; ++i) items[i] = lane.item(i);
  return {size, 0};
}

// Where the wanted items stand, in order. There is room for the whole lane.
template <class T, class Key>
const Item<Key>* wanted_items(const Lane<T> lane, int64_t first, int64_t count, Item<Key>* items) {
  constexpr int64_t few = 16;
  if (first + count <= few) {
    keep_smallest(lane, first + count, items);
    return items + first;
  }
  const Candidates found = copy_candidates(lane, first, count, items);
  select_items(items, found.count, first - found.below, count);
  return items + (first - found.below);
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
      for (int64_t lane = begin; lane < end; ++lane) {
        const Lane<decltype(zero)> row{values + lane * size, size, descending};
        const Item<Key>* wanted = wanted_items(row, first, count, items.data());
        for (int64_t i = 0; i < count; ++i) out[lane * count + i] = wanted[i].position;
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
