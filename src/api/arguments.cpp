#include "api/arguments.h"

#include <algorithm>

#include "api/literal.h"
#include "autograd/graph.h"
#include "autograd/primitives.h"
#include "backend/copy.h"
#include "cpu/map/copy.h"
#include "cpu/map/map.h"
#include "cpu/reduce/reduce.h"
#include "runtime/threads.h"

namespace qt::ops {
namespace {

// The promoted dtype of the tensors among the values, or in a list among them.
void find_peers(const std::vector<Value>& values, bool nested, std::optional<DType>& peer) {
  for (const Value& value : values) {
    if (const auto* tensor = value.get<Tensor>()) peer = promote_types(peer.value_or(tensor->dtype()), tensor->dtype());
    if (const auto* list = value.get<List>(); list != nullptr && !nested) find_peers(list->items, true, peer);
  }
}

}  // namespace

void Argument::reject(std::string_view wanted) const {
  fail(Fault::argument, "`", name_, "` must be ", wanted, ", not ", *value_, ".");
}

void Argument::require_data() const {
  const auto* strings = value_->get<Strings>();
  const bool numbers =
      value_->get<Scalar>() != nullptr || value_->get<Array>() != nullptr || value_->get<List>() != nullptr;
  if (!numbers && (strings == nullptr || !strings->natural)) reject("a tensor or numbers");
}

Tensor Argument::read(Tag<Tensor> /*tag*/) const {
  if (const auto* tensor = value_->get<Tensor>()) return *tensor;
  require_data();
  // Data goes straight to a floating dtype that the call asks for, and not by way of the default one.
  const auto named = std::find(call_->names.begin(), call_->names.end(), "dtype");
  const DType* dtype = named == call_->names.end() ? nullptr : call_->values[named - call_->names.begin()].get<DType>();
  return to_tensor(*value_, dtype != nullptr && is_inexact(*dtype)
                                ? std::optional(holds_complex(*value_) ? complex_dtype(*dtype) : real_dtype(*dtype))
                                : std::nullopt);
}

Operand Argument::read(Tag<Operand> /*tag*/) const {
  return operand_beside(value_->get<Tensor>() == nullptr ? peer_dtype() : std::nullopt);
}

std::optional<DType> Argument::peer_dtype() const {
  std::optional<DType> peer;
  find_peers(call_->values, false, peer);
  return peer;
}

Operand Argument::operand_beside(std::optional<DType> peer) const {
  if (const auto* tensor = value_->get<Tensor>()) return *tensor;
  require_data();
  if (const auto* list = value_->get<List>()) {
    for (const Value& part : list->items) {
      const auto* tensor = part.get<Tensor>();
      if (tensor != nullptr && autograd::requires_grad(*tensor))
        reject("a tensor (stack() joins tensors and keeps their gradients)");
    }
  }
  // With no tensor in the call, a matrix of doubles stands for one beside other data.
  const auto is_real_matrix = [](const Value& value) {
    const auto* array = value.get<Array>();
    return array != nullptr && array->natural && real_dtype(*array->natural) == DType::float64;
  };
  if (!peer && !is_real_matrix(*value_) && std::any_of(call_->values.begin(), call_->values.end(), is_real_matrix))
    peer = DType::float64;
  return to_literal(*value_, peer);
}

Tensors Argument::read(Tag<Tensors> /*tag*/) const {
  const auto* list = value_->get<List>();
  if (list == nullptr) return {as<Operand>()};
  if (list->items.size() == 1 && list->items.front().get<List>() != nullptr)
    return item(list->items.front()).as<Tensors>();
  Tensors tensors;
  const std::optional<DType> peer = peer_dtype();
  for (const Value& part : list->items) tensors.push_back(item(part).operand_beside(peer));
  return tensors;
}

Indices Argument::read(Tag<Indices> /*tag*/) const {
  const Operand given = as<Operand>();
  if (category(given.dtype()) == Category::integer) return {autograd::cast(given, DType::int64)};
  if (!is_floating(given.dtype()) || value_->get<Tensor>() != nullptr) reject("of an integer dtype");
  const Tensor whole = backend::copied(given, DType::int64);
  const Tensor differs = cpu::test(
      given.dtype(), [](auto a, auto b) { return a != b; }, given, whole);
  if (cpu::count_nonzero(differs, all_dims(differs.rank())).item().to<bool>()) reject("whole numbers");
  return {whole};
}

Mask Argument::read(Tag<Mask> /*tag*/) const {
  const Tensor given = as<Tensor>();
  if (given.dtype() != DType::boolean && given.dtype() != DType::uint8) reject("of dtype bool");
  return {cpu::converted(given, DType::boolean)};
}

Scalar Argument::read(Tag<Scalar> /*tag*/) const {
  if (const auto* scalar = value_->get<Scalar>()) return *scalar;
  const auto* array = value_->get<Array>();
  const Tensor* tensor = array != nullptr ? &array->values : value_->get<Tensor>();
  if (tensor == nullptr || tensor->numel() != 1) reject("a single number");
  if (context().records_gradients && autograd::requires_grad(*tensor))
    reject("a number or a tensor that requires no gradient");
  const auto* first = call_->values.front().get<Tensor>();
  if (array == nullptr && has_quad_precision(tensor->dtype()) && first != nullptr && is_inexact(first->dtype()) &&
      !has_quad_precision(first->dtype())) {
    warn("narrowing",
         text("the ", tensor->dtype(), " `", name_, "` is used in the precision of a ", first->dtype(), " tensor."));
  }
  return tensor->item();
}

Shape Argument::read(Tag<Shape> /*tag*/) const {
  Shape numbers;
  if (const auto* list = value_->get<List>()) {
    for (size_t i = 0; i < list->items.size(); ++i) {
      // Sizes typed one by one share `...` with any argument that the op does not have.
      if (!list->names.empty() && !list->names[i].empty() && list->names[i] != name_) {
        fail(Fault::unsupported, "there is no argument `", list->names[i], "`.");
      }
      const Shape part = item(list->items[i]).as<Shape>();
      numbers.insert(numbers.end(), part.begin(), part.end());
    }
    return numbers;
  }
  const auto* array = value_->get<Array>();
  const Tensor* tensor = array != nullptr ? &array->values : value_->get<Tensor>();
  if (tensor == nullptr || tensor->rank() != 1) return {as<int64_t>()};
  require_room(tensor->numel(), sizeof(int64_t));
  for (int64_t i = 0; i < tensor->numel(); ++i) {
    if (i % 4096 == 4095) check_interrupt();
    numbers.push_back(item(tensor->at(i * tensor->stride(0))).as<int64_t>());
  }
  return numbers;
}

DType Argument::read(Tag<DType> /*tag*/) const {
  const auto* dtype = value_->get<DType>();
  if (dtype == nullptr) reject("a dtype, such as torch$float64");
  return *dtype;
}

int64_t Argument::read(Tag<int64_t> /*tag*/) const {
  if (value_->is_none() || value_->get<Strings>() != nullptr) reject("a whole number");
  const auto number = as<Scalar>();
  if (number.is_complex()) reject("a whole number");
  if (!number.is_whole() || number.category() == Category::boolean) {
    if (number.value().is_nan()) fail(Fault::argument, "`", name_, "` must be a whole number, not NA.");
    item(number).reject(number.fits(DType::int64) ? "a whole number" : "a whole number of at most 19 digits");
  }
  return number.to<int64_t>();
}

bool Argument::read(Tag<bool> /*tag*/) const {
  const auto* scalar = value_->get<Scalar>();
  const auto* tensor = value_->get<Tensor>();
  if (tensor != nullptr && tensor->numel() == 1 && tensor->dtype() == DType::boolean) return tensor->item().to<bool>();
  if (scalar == nullptr || scalar->category() != Category::boolean) reject("TRUE or FALSE");
  return scalar->to<bool>();
}

std::string Argument::read(Tag<std::string> /*tag*/) const {
  const auto* strings = value_->get<Strings>();
  if (strings == nullptr || strings->items.size() != 1) reject("a string");
  return strings->items.front();
}

}  // namespace qt::ops
