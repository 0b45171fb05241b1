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
    : Tensor(scalar(value, value.is_floating() ? DType::float128 : value.natural_dtype()).as_literal()) {}

DType result_type(const Tensors& operands) {
  // Tensors with dimensions, 0-d tensors and literals: a later tier only counts if its category is higher.
  std::optional<DType> tiers[3];
  for (const Tensor& operand : operands) {
    DType dtype = operand.dtype();
    if (operand.is_literal() && is_floating(dtype)) {
      dtype = default_dtype();
    } else if (dtype == DType::float128) {
      return dtype;
    }
    std::optional<DType>& tier = tiers[operand.is_literal() ? 2 : operand.rank() == 0];
    tier = promote_types(tier.value_or(dtype), dtype);
  }
  DType result = DType::boolean;
  for (const std::optional<DType>& tier : tiers) {
    if (tier && category(*tier) > category(result)) result = *tier;
  }
  return result;
}

}  // namespace qt
