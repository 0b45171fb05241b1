#include "tensor/tensor.h"

#include <optional>

namespace qt {

Tensor::Tensor(std::shared_ptr<Storage> storage, Layout layout, DType dtype) : body_(std::make_shared<Body>()) {
  body_->storage = std::move(storage);
  body_->layout = std::move(layout);
  body_->dtype = dtype;
}

Tensor::Tensor(const Tensor&) noexcept = default;
Tensor& Tensor::operator=(const Tensor&) noexcept = default;
Tensor& Tensor::operator=(Tensor&&) noexcept = default;
Tensor::~Tensor() = default;

Tensor Tensor::uninitialized(Shape shape, DType dtype) {
  Layout layout = Layout::contiguous(std::move(shape));
  auto storage = std::make_shared<Storage>(layout.numel(), element_size(dtype));
  return {std::move(storage), std::move(layout), dtype};
}

Tensor Tensor::scalar(const Scalar& value, DType dtype) {
  Tensor result = uninitialized({}, dtype);
  visit_stored(dtype, [&](auto zero) { *result.write<decltype(zero)>() = value.to<decltype(zero)>(); });
  return result;
}

Scalar Tensor::at(int64_t offset) const {
  return visit_stored(dtype(), [&](auto zero) -> Scalar {
    using T = decltype(zero);
    const T element = read<T>()[offset];
    if constexpr (std::is_same_v<T, bool>) {
      return element;
    } else if constexpr (kIsComplex<T>) {
      return convert<Complex<Quad>>(element);
    } else {
      return convert<std::conditional_t<std::is_integral_v<T>, int64_t, Quad>>(element);
    }
  });
}

Scalar Tensor::item() const {
  if (numel() != 1)
    fail(Fault::shape, "a tensor of shape ", shape(), " has ", numel(), " elements, where one is needed.");
  return at(0);
}

Tensor Tensor::alias() const {
  Tensor result = with_layout(layout());
  result.body_->literal = is_literal();
  return result;
}

Tensor Tensor::as_parts() const { return {body_->storage, layout().split_in_pairs(), real_dtype(dtype())}; }

Tensor Tensor::as_complex() const { return {body_->storage, layout().joined_in_pairs(), complex_dtype(dtype())}; }

void Tensor::adopt_data(const Tensor& other) const {
  body_->storage = other.body_->storage;
  body_->layout = other.layout();
  body_->dtype = other.dtype();
}

Tensor Tensor::as_literal() const {
  Tensor result = alias();
  result.body_->literal = true;
  return result;
}

Operand::Operand(const Scalar& value)
    : Tensor(scalar(value, value.is_complex()    ? DType::complex256
                           : value.is_floating() ? DType::float128
                                                 : value.natural_dtype())
                 .as_literal()) {}

DType result_type(const Tensors& operands) {
  // Literals, 0-d tensors and tensors with dimensions: an earlier tier only counts if its category is higher.
  std::optional<DType> tiers[3];
  bool in_quad = false;
  for (const Tensor& operand : operands) {
    DType dtype = operand.dtype();
    if (operand.is_literal() && is_inexact(dtype)) {
      dtype = of_kind(default_dtype(), dtype);
    } else {
      in_quad = in_quad || has_quad_precision(dtype);
    }
    std::optional<DType>& tier = tiers[operand.is_literal() ? 0 : operand.rank() == 0 ? 1 : 2];
    tier = promote_types(tier.value_or(dtype), dtype);
  }
  DType result = DType::boolean;
  for (const std::optional<DType>& tier : tiers) {
    if (!tier) continue;
    if (category(*tier) >= category(result)) {
      result = *tier;
    } else if (is_floating(*tier)) {
      result = complex_dtype(*tier);
    }
  }
  return in_quad ? of_kind(DType::float128, result) : result;
}

}  // namespace qt
