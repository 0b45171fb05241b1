// PyTorch's functions that take an index or a mask.
#include "api/literal.h"
#include "api/op.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

// These ops take a 0-d tensor as a vector of one element.
Tensor as_vector(const Tensor& input) { return input.rank() == 0 ? reshape(input, {1}) : input; }

Selection slabs_at(const Tensor& input, int64_t dim, const Indices& index, bool from_end) {
  if (index.rank() > 1) fail(Fault::shape, "`index` must be a vector, not of shape ", index.shape(), ".");
  const Shape shape = as_vector(input).shape();
  dim = wrap_dim(dim, input.rank());
  return slabs(shape, checked_positions(index, dim, shape[dim], from_end), dim);
}

Selection elements_at(const Tensor& input, int64_t dim, const Indices& index) {
  const Shape shape = as_vector(input).shape();
  const Tensor positions = as_vector(index);
  dim = wrap_dim(dim, input.rank());
  bool fits = positions.rank() == length(shape);
  for (int64_t d = 0; fits && d < length(shape); ++d) fits = d == dim || positions.size(d) <= shape[d];
  if (!fits)
    fail(Fault::shape, "an index of shape ", index.shape(), " does not fit a tensor of shape ", input.shape(),
         " outside dim ", dim, ".");
  return along(checked_positions(positions, dim, shape[dim], false), dim);
}

// A copy of the input, with values written or added. A quad source makes a quad result.
Tensor written(std::string_view name, const Tensor& input, const Selection& selection, const Operand& values,
               bool accumulate) {
  const DType dtype = values.is_literal() ? input.dtype() : shared_dtype({input, values});
  const Tensor result = clone(cast(input, accumulate && is_floating(dtype) ? compute_dtype(dtype) : dtype));
  put(as_vector(result), selection, values, accumulate);
  return named(name, cast(result, dtype));
}

Tensor index_select(const Tensor& input, int64_t dim, const Indices& index) {
  const Tensor result = pick(as_vector(input), slabs_at(input, dim, index, false));
  return named("IndexSelectBackward0", input.rank() == 0 ? reshape(result, {}) : result);
}

Tensor take(const Tensor& input, const Indices& index) {
  return named("TakeBackward0",
               pick(flattened(input), {index.shape(), {{checked_positions(index, 0, input.numel())}}}));
}

Tensor gather(const Tensor& input, int64_t dim, const Indices& index) {
  const Tensor result = pick(as_vector(input), elements_at(input, dim, index));
  return named("GatherBackward0", index.rank() == 0 ? reshape(result, {}) : result);
}

Tensor take_along_dim(const Tensor& input, const Indices& indices, std::optional<int64_t> dim) {
  if (!dim) return take(input, {flattened(indices)});
  require_dims(input, 1);
  if (input.rank() != indices.rank())
    fail(Fault::shape, "the shapes ", input.shape(), " and ", indices.shape(), " differ in their number of dims.");
  const int64_t axis = wrap_dim(*dim, input.rank());
  Shape source = input.shape();
  source[axis] = indices.size(axis);
  const Shape result = broadcast_shapes(source, indices.shape());
  source = result;
  source[axis] = input.size(axis);
  return named("GatherBackward0",
               pick(broadcast_to(input, source),
                    along(broadcast_to(checked_positions(indices, axis, source[axis]), result), axis)));
}

// Only the corner of the source that the index covers is used.
Tensor scatter_from(std::string_view name, const Tensor& input, int64_t dim, const Indices& index,
                    const Operand& source, bool accumulate) {
  if (index.numel() == 0) return clone(input);
  const Selection selection = elements_at(input, dim, index);
  Tensor values = source;
  for (int64_t d = 0; d < source.rank(); ++d) {
    if (source.rank() != length(selection.shape) || source.size(d) < selection.shape[d]) {
      fail(Fault::shape, "a source of shape ", source.shape(), " does not cover an index of shape ", index.shape(),
           ".");
    }
    values = slice(values, d, 0, selection.shape[d]);
  }
  return written(name, input, selection, values, accumulate);
}

Tensor scatter(const Tensor& input, int64_t dim, const Indices& index, const std::optional<Operand>& source,
               const std::optional<std::string>& reduce, const std::optional<Operand>& value) {
  if (source.has_value() == value.has_value()) fail(Fault::argument, "needs one of `src` and `value`.");
  if (reduce && *reduce != "add")
    fail(Fault::unsupported, "`reduce` can be \"add\", but \"", *reduce, "\" is not available.");
  return scatter_from("ScatterBackward0", input, dim, index, source ? *source : *value, reduce.has_value());
}

Tensor write_slabs(std::string_view name, const Tensor& input, int64_t dim, const Indices& index, const Operand& source,
                   bool accumulate) {
  const Selection selection = slabs_at(input, dim, index, false);
  if (as_vector(source).shape() != selection.shape)
    fail(Fault::shape, "`source` has shape ", source.shape(), ", and the index picks ", selection.shape, ".");
  return written(name, input, selection, source, accumulate);
}

Tensor index_add(const Tensor& input, int64_t dim, const Indices& index, const Operand& source, const Scalar& alpha) {
  const DType dtype = source.is_literal() ? input.dtype() : shared_dtype({input, source});
  const Scalar factor = factor_for(dtype, alpha, "alpha");
  const Tensor values = settle(source, dtype);
  return write_slabs("IndexAddBackward0", input, dim, index,
                     alpha.complex_value() == Quad(1) ? values : cast(values * factor, dtype), true);
}

// A single value takes the input's dtype, unless it is a quad.
Tensor fill_value(const Tensor& input, const Operand& value) {
  if (value.numel() != 1) fail(Fault::shape, "`value` must be a single number, not of shape ", value.shape(), ".");
  return reshape(
      has_quad_precision(value.dtype()) && !value.is_literal() ? Tensor(value) : settle(value, input.dtype()), {});
}

Tensor index_fill(const Tensor& input, int64_t dim, const Indices& index, const Operand& value) {
  return written("IndexFillBackward0", input, slabs_at(input, dim, index, true), fill_value(input, value), false);
}

Tensor masked_select(const Tensor& input, const Mask& mask) {
  const Shape shape = broadcast_shapes(input.shape(), mask.shape());
  const Tensor positions = select(cpu::nonzero(flattened(broadcast_to(mask, shape))), 0, 0);
  return named("MaskedSelectBackward0", pick(flattened(broadcast_to(input, shape)), along(positions, 0)));
}

Tensor masked_fill(const Tensor& input, const Mask& mask, const Operand& value) {
  return named("MaskedFillBackward0", where(mask, broadcast_to(fill_value(input, value), input.shape()), input));
}

Value nonzero(const Tensor& input, bool as_tuple) {
  if (!as_tuple) return clone(mT(cpu::nonzero(input)));
  const Tensor found = cpu::nonzero(as_vector(input));
  Tensors rows;
  for (int64_t d = 0; d < found.size(0); ++d) rows.push_back(select(found, 0, d));
  return rows;
}

Value where_or_positions(const Argument& condition, const std::optional<Operand>& a, const std::optional<Operand>& b) {
  if (a.has_value() != b.has_value()) fail(Fault::argument, "needs both `input` and `other`, or neither.");
  return a && b ? Value(where(condition.as<Mask>(), *a, *b)) : nonzero(condition.as<Tensor>(), true);
}

Traits where_traits(const Arguments& arguments) { return only_if(arguments.values[1].is_none(), kSizedByValues); }

const Family kIndexing{
    {"index_select(input, dim, index)", index_select, kComplex},
    {"take(input, index)", take, kComplex},
    {"take_along_dim(input, indices, dim = none)", take_along_dim, kComplex},
    {"gather(input, dim, index)", gather, kComplex},
    {"scatter(input, dim, index, src = none, reduce = none, value = none)", scatter,
     kInPlace | kPolicyWidest | kComplex},
    {"scatter_add(input, dim, index, src)",
     +[](In input, int64_t dim, const Indices& index, const Operand& source) {
       return scatter_from("ScatterAddBackward0", input, dim, index, source, true);
     },
     kInPlace | kPolicyWidest | kComplex},
    {"index_add(input, dim, index, source, alpha = 1)", index_add, kInPlace | kPolicyWidest | kComplex},
    {"index_copy(input, dim, index, source)",
     +[](In input, int64_t dim, const Indices& index, const Operand& source) {
       return write_slabs("IndexCopyBackward0", input, dim, index, source, false);
     },
     kInPlace | kAutocastWidest | kComplex},
    {"index_fill(input, dim, index, value)", index_fill, kInPlace | kComplex},
    {"masked_select(input, mask)", masked_select, kSizedByValues | kComplex},
    {"masked_fill(input, mask, value)", masked_fill, kInPlace | kPerElement | kComplex},
    {"nonzero(input, as_tuple = false)", nonzero, kSizedByValues | kComplex},
    {"where(condition, input = none, other = none)", where_or_positions, kPerElement | kComplex, where_traits},
};

}  // namespace
}  // namespace qt::ops
