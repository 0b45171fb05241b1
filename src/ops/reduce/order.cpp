// Sorting, and values by their rank. NaN is larger than everything.
#include "api/literal.h"
#include "api/op.h"
#include "cpu/map/search.h"
#include "cpu/reduce/reduce.h"
#include "cpu/reduce/sort.h"
#include "ops/ops.h"
#include "runtime/threads.h"

namespace qt::ops {
namespace {

int64_t lane_size(const Tensor& input, int64_t dim) {
  dim = wrap_dim(dim, input.rank());
  return input.rank() == 0 ? 1 : input.size(dim);
}

Value values_and_indices(std::string_view name, const Tensor& input, const Tensor& positions, int64_t dim,
                         bool keepdim) {
  const Dims dims = reduced_dims(input, Dims{dim});
  const Tensor values = drop_dims(pick(input, along(positions, wrap_dim(dim, input.rank()))), dims, keepdim);
  return parts({"values", "indices"}, {named(name, values), clone(drop_dims(positions, dims, keepdim))});
}

// Every sort is stable.
Tensor argsort(const Tensor& input, int64_t dim, bool descending, bool /*stable*/) {
  return cpu::ranked(input, wrap_dim(dim, input.rank()), descending, 0, lane_size(input, dim));
}

Value sort(const Tensor& input, int64_t dim, bool descending, bool stable) {
  return values_and_indices("SortBackward0", input, argsort(input, dim, descending, stable), dim, true);
}

void check_rank(int64_t k, int64_t lowest, int64_t size) {
  if (k < lowest || k > size)
    fail(Fault::index, "`k` must be from ", lowest, " to ", size, ", the size of the dim, not ", k, ".");
}

Value topk(const Tensor& input, int64_t k, int64_t dim, bool largest, bool /*sorted*/) {
  check_rank(k, 0, lane_size(input, dim));
  return values_and_indices("TopkBackward0", input,
                            cpu::ranked(input, wrap_dim(dim, input.rank()), largest, 0, input.rank() == 0 ? 1 : k), dim,
                            true);
}

Value kthvalue(const Tensor& input, int64_t k, int64_t dim, bool keepdim) {
  check_rank(k, 1, lane_size(input, dim));
  return values_and_indices("KthvalueBackward0", input,
                            cpu::ranked(input, wrap_dim(dim, input.rank()), false, k - 1, 1), dim, keepdim);
}

// Of the lower middle value, or of the first NaN.
Tensor median_position(const Tensor& input, int64_t dim) {
  const int64_t size = lane_size(input, dim);
  if (size == 0) fail(Fault::shape, "dim ", dim, " of the shape ", input.shape(), " has no elements.");
  Tensor middle = cpu::ranked(input, wrap_dim(dim, input.rank()), false, (size - 1) / 2, 1);
  if (cpu::all_finite(input)) return middle;
  const cpu::Extreme largest = cpu::extreme(input, reduced_dims(input, Dims{dim}), true);
  return where(isnan(largest.values), largest.positions, middle);
}

Value median(const Tensor& input, std::optional<int64_t> dim, bool keepdim) {
  if (dim) return values_and_indices("MedianBackward1", input, median_position(input, *dim), *dim, keepdim);
  if (input.numel() == 0 && is_floating(input.dtype())) return mean(input, {}, keepdim);
  const Tensor flat = flattened(input.alias());
  const Dims dims = all_dims(input.rank());
  const Tensor middle =
      pick(flat, along(median_position(flat, 0), 0)).with_layout(Layout::contiguous(Shape(dims.size(), 1)));
  return named("MedianBackward0", drop_dims(shared_among_ties(input, middle, dims), dims, keepdim));
}

template <bool SkipsNan>
Tensor quantile(const Tensor& input, const Operand& q, std::optional<int64_t> dim, bool keepdim,
                const std::string& interpolation) {
  require_floating(input.dtype());
  if (q.rank() > 1 || any_true(logical_not(ge(q, 0) & le(q, 1))))
    fail(Fault::value, "`q` must be a number or a vector, from 0 to 1.");
  const Dims dims = reduced_dims(input, dim ? Dims{*dim} : Dims{});
  const Tensor lanes = merged_last(input, dims);
  const int64_t last = lanes.rank() - 1;
  const int64_t size = lanes.size(last);
  if (size == 0) fail(Fault::shape, "a tensor of shape ", input.shape(), " has no elements to take a quantile of.");
  const DType dtype = result_type({input, q}) == DType::float128 ? DType::float128 : input.dtype();
  // For more quantiles than this, one sort is faster than selecting each.
  constexpr int64_t most_selected = 4;
  const Tensor order =
      SkipsNan || q.numel() > most_selected || q.numel() == 0 ? argsort(lanes, last, false, true) : Tensor();
  // A q that is rounded to a narrow dtype should still meet the rank that it stands for.
  const DType precise = promote_types(dtype, DType::float64);
  const bool narrow_q = !q.is_literal() && promote_types(q.dtype(), DType::float32) == DType::float32 && size < 1 << 24;
  const Tensor highest =
      SkipsNan ? clamp(sum(logical_not(isnan(lanes)), Dims{last}, true) - 1, Operand(0), {}) : counting(1) + (size - 1);
  const Tensor ranks = cast(flattened(cast(q, narrow_q ? DType::float32 : precise)) * highest, precise);
  const auto at = [&](In whole) {
    const Tensor wanted = cast(whole, DType::int64);
    Tensors selected;
    for (int64_t i = 0; i < wanted.numel() && !order.defined(); ++i)
      selected.push_back(cpu::ranked(lanes, last, false, select(wanted, 0, i).item().to<int64_t>(), 1));
    const Tensor positions = !order.defined()
                                 ? cat(selected, last)
                                 : pick(order, SkipsNan ? along(wanted, last) : slabs(order.shape(), wanted, last));
    return cast(pick(lanes, along(positions, last)), compute_dtype(dtype));
  };
  const Tensor below = floor(ranks.alias());
  const Tensor above = -floor(-ranks.alias());
  Tensor values;
  if (interpolation == "linear" || interpolation == "midpoint") {
    values = lerp(at(below), at(above),
                  interpolation == "linear" ? Operand(cast(ranks - below, compute_dtype(dtype))) : Operand(0.5));
  } else if (interpolation == "lower" || interpolation == "higher" || interpolation == "nearest") {
    values = at(interpolation == "lower" ? below : interpolation == "higher" ? above : round(ranks.alias(), 0));
  } else {
    fail(Fault::argument,
         "`interpolation` must be \"linear\", \"lower\", \"higher\", \"midpoint\" or \"nearest\", not \"",
         interpolation, "\".");
  }
  const Tensor top = at(highest);
  values = movedim(where(isnan(top), top, values), {-1}, {0});
  Shape kept = input.shape();
  for (const int64_t d : dims) kept[d] = 1;
  return cast(
      reshape(values, concatenated(q.shape(), keepdim ? kept : Shape(lanes.shape().begin(), lanes.shape().end() - 1))),
      dtype);
}

// Sorts the slabs along the dim as words, by stable sorts from their last element to their first.
Value unique(const Tensor& given, bool /*sorted*/, bool return_inverse, bool return_counts,
             std::optional<int64_t> dim) {
  if (dim) require_dims(given, 1);
  const Tensor input = dim ? given.alias() : flattened(given.alias());
  const int64_t axis = wrap_dim(dim.value_or(0), input.rank());
  const int64_t count = input.size(axis);
  const Tensor rows = reshape(movedim(input, {axis}, {0}), {count, count == 0 ? 0 : input.numel() / count});
  Tensor order = counting(count);
  for (int64_t column = rows.size(1) - 1; column >= 0; --column) {
    check_interrupt();
    order = pick(order, along(argsort(pick(select(rows, 1, column), along(order, 0)), 0, false, true), 0));
  }
  const Tensor sorted = pick(rows, slabs(rows.shape(), order, 0));
  const Tensor is_new = eq(counting(count), 0);
  if (count > 1)
    assign(slice(is_new, 0, 1, count - 1),
           sum(ne(slice(sorted, 0, 1, count - 1), slice(sorted, 0, 0, count - 1)), Dims{1}));
  const Tensor starts = select(cpu::nonzero(is_new), 0, 0);
  Tensors results = {pick(input, slabs(input.shape(), pick(order, along(starts, 0)), axis))};
  if (return_inverse) {
    const Tensor inverse = zeros({count}, DType::int64);
    put(inverse, along(order, 0), cumsum(is_new, 0) - 1, false);
    results.push_back(dim ? inverse : reshape(inverse, given.shape()));
  }
  if (return_counts) results.push_back(slice(cat({starts, counting(1) + count}, 0), 0, 1, starts.numel()) - starts);
  return results.size() == 1 ? Value(results.front()) : Value(results);
}

Tensor searchsorted(const Operand& sequence, const Operand& values, bool out_int32, bool right,
                    const std::optional<std::string>& side, const std::optional<Indices>& sorter) {
  require_dims(sequence, 1);
  if (side && *side != "right" && (*side != "left" || right))
    fail(Fault::argument, "`side` must be \"left\" or \"right\", and agree with `right`.");
  const Shape& shape = sequence.shape();
  if (sequence.rank() > 1 &&
      (values.rank() != sequence.rank() || !std::equal(shape.begin(), shape.end() - 1, values.shape().begin()))) {
    fail(Fault::shape, "the shapes ", shape, " and ", values.shape(), " must agree in all but the last dim.");
  }
  if (sorter && sorter->shape() != shape)
    fail(Fault::shape, "`sorter` has shape ", sorter->shape(), ", and the sequence has ", shape, ".");
  const int64_t last = sequence.rank() - 1;
  const Tensor sorted = sorter
                            ? pick(sequence.alias(), along(checked_positions(*sorter, last, shape.back(), false), last))
                            : sequence.alias();
  // Integers meet R's numbers exactly, as in a comparison.
  const DType found = result_type({sequence, values});
  const bool has_reals = (is_floating(sequence.dtype()) && !sequence.is_literal()) ||
                         (is_floating(values.dtype()) && !values.is_literal());
  const DType dtype = has_reals ? found : is_floating(found) ? DType::float128 : DType::int64;
  return cast(cpu::search_sorted(cast(sorted, dtype), cast(values.alias(), dtype), right || side == "right"),
              out_int32 ? DType::int32 : DType::int64);
}

Tensor bucketize(const Operand& input, const Operand& boundaries, bool out_int32, bool right) {
  if (boundaries.rank() != 1 && !(boundaries.rank() == 0 && boundaries.is_literal()))
    fail(Fault::shape, "`boundaries` must be a vector, not of shape ", boundaries.shape(), ".");
  if (boundaries.rank() == 1) return searchsorted(boundaries, input, out_int32, right, {}, {});
  // R has no other way to write a vector of one number.
  const Tensor is_below = right ? lt(input, boundaries) : le(input, boundaries);
  return cast(logical_not(is_below), out_int32 ? DType::int32 : DType::int64);
}

const Family kOrder{
    {"sort(input, dim = -1, descending = false, stable = false)", sort},
    {"argsort(input, dim = -1, descending = false, stable = false)", argsort},
    {"topk(input, k, dim = -1, largest = true, sorted = true)", topk},
    {"kthvalue(input, k, dim = -1, keepdim = false)", kthvalue},
    {"median(input, dim = none, keepdim = false)", median},
    {"quantile(input, q, dim = none, keepdim = false, interpolation = 'linear')", quantile<false>, kAutocastWide},
    {"nanquantile(input, q, dim = none, keepdim = false, interpolation = 'linear')", quantile<true>, kAutocastWide},
    {"unique(input, sorted = true, return_inverse = false, return_counts = false, dim = none)", unique, kSizedByValues},
    {"searchsorted(sorted_sequence, input, out_int32 = false, right = false, side = none, sorter = none)", searchsorted,
     kFunction},
    {"bucketize(input, boundaries, out_int32 = false, right = false)", bucketize, kFunction},
};

}  // namespace
}  // namespace qt::ops
