// A strided view of a storage. Copies of a Tensor are the same tensor.
#pragma once

#include <memory>
#include <vector>

#include "runtime/error.h"
#include "tensor/dtype.h"
#include "tensor/layout.h"
#include "tensor/scalar.h"
#include "tensor/storage.h"

namespace qt {

struct AutogradState;

class Tensor {
 public:
  // An undefined tensor, which stands for "none".
  Tensor() = default;
  Tensor(std::shared_ptr<Storage> storage, Layout layout, DType dtype);
  // Out of line, since most functions copy and drop many tensors.
  Tensor(const Tensor&) noexcept;
  Tensor(Tensor&&) noexcept = default;
  Tensor& operator=(const Tensor&) noexcept;
  Tensor& operator=(Tensor&&) noexcept;
  ~Tensor();

  static Tensor uninitialized(Shape shape, DType dtype);
  static Tensor scalar(const Scalar& value, DType dtype);

  bool defined() const { return body_ != nullptr; }
  bool is(const Tensor& other) const { return body_ == other.body_; }
  bool shares_storage(const Tensor& other) const { return body_->storage == other.body_->storage; }

  Storage& storage() const { return *body_->storage; }
  Device device() const { return body_->storage->device(); }
  DType dtype() const { return body_->dtype; }
  const Layout& layout() const { return body_->layout; }
  const Shape& shape() const { return layout().shape; }
  int64_t rank() const { return layout().rank(); }
  int64_t numel() const { return layout().numel(); }
  // A negative dim counts from the end. It must be in range.
  int64_t size(int64_t dim) const { return shape()[dim < 0 ? dim + rank() : dim]; }
  int64_t stride(int64_t dim) const { return layout().strides[dim < 0 ? dim + rank() : dim]; }
  bool is_contiguous() const { return layout().is_contiguous(); }
  uint64_t version() const { return body_->storage->version(); }

  // The first element. Writing counts as a change, and is for the main thread.
  template <class T = std::byte>
  const T* read() const {
    return reinterpret_cast<const T*>(body_->storage->read() + byte_offset());
  }
  template <class T = std::byte>
  T* write() const {
    return reinterpret_cast<T*>(body_->storage->write() + byte_offset());
  }
  // The element this many places after the first, in storage.
  Scalar at(int64_t offset) const;
  Scalar item() const;

  // Another tensor on the same storage, with no history.
  Tensor with_layout(Layout layout) const { return {body_->storage, std::move(layout), dtype()}; }
  Tensor alias() const;
  // The same for a complex tensor's parts, which lie along a new last dim of size 2, and the way back. That needs a
  // layout that holds_pairs().
  Tensor as_parts() const;
  Tensor as_complex() const;
  // Makes this tensor, for all who hold it, a view of other's elements.
  void adopt_data(const Tensor& other) const;

  // A literal is a number or R vector beside a tensor. It is held at full precision, and only its
  // category counts in promotion.
  bool is_literal() const { return body_->literal; }
  Tensor as_literal() const;

  std::shared_ptr<AutogradState>& autograd() const { return body_->autograd; }

 private:
  struct Body {
    std::shared_ptr<Storage> storage;
    Layout layout;
    DType dtype = DType::float32;
    bool literal = false;
    std::shared_ptr<AutogradState> autograd;
  };

  int64_t byte_offset() const { return layout().offset * element_size(dtype()); }

  std::shared_ptr<Body> body_;
};

using Tensors = std::vector<Tensor>;

inline Shape batch_shape(const Tensor& matrices) { return batch_shape(matrices.shape()); }

// A parameter that takes a tensor or a literal.
class Operand : public Tensor {
 public:
  Operand(Tensor tensor) : Tensor(std::move(tensor)) {}
  Operand(const Scalar& value);
  Operand(int value) : Operand(Scalar(value)) {}
  Operand(int64_t value) : Operand(Scalar(value)) {}
  Operand(double value) : Operand(Scalar(value)) {}
  Operand(Quad value) : Operand(Scalar(value)) {}
};

// PyTorch's promotion, except that the precision of a float128 or complex256 tensor wins at any rank.
DType result_type(const Tensors& operands);

}  // namespace qt
