#include "api/literal.h"

#include <algorithm>

#include "autograd/primitives.h"
#include "backend/copy.h"
#include "cpu/map/copy.h"
#include "number/complex_text.h"
#include "number/decimal.h"
#include "runtime/threads.h"

namespace qt::ops {
namespace {

// What a value holds, found before anything is allocated.
struct Survey {
  Shape shape;
  std::optional<DType> stated;  // From tensors, and from arrays that have a dtype of their own.
  bool reals = false;           // Or complex numbers, that have no dtype of their own.
  bool complex = false;
  bool tensors = false;
  bool text = false;
  bool missing = false;

  DType natural() const {
    const DType dtype = !stated || (reals && !is_inexact(*stated)) ? default_dtype() : *stated;
    return complex ? complex_dtype(dtype) : dtype;
  }

  void state(DType dtype) { stated = promote_types(stated.value_or(dtype), dtype); }

  Shape take(const Value& value) {
    if (const auto* scalar = value.get<Scalar>()) {
      const bool inexact = scalar->is_floating() || scalar->is_complex();
      reals = reals || inexact;
      if (!inexact) state(scalar->natural_dtype());
      return {};
    }
    if (const auto* tensor = value.get<Tensor>()) {
      tensors = true;
      state(tensor->dtype());
      return tensor->shape();
    }
    if (const auto* array = value.get<Array>()) {
      reals = reals || !array->natural;
      missing = missing || array->has_missing;
      if (array->natural) state(*array->natural);
      return array->values.shape();
    }
    if (const auto* strings = value.get<Strings>()) {
      (strings->natural ? tensors : text) = true;
      if (strings->natural) state(*strings->natural);
      return strings->shape;
    }
    const auto* list = value.get<List>();
    if (list == nullptr) fail(Fault::argument, "cannot make a tensor from ", value, ".");
    Shape inner;
    for (int64_t i = 0; i < length(list->items); ++i) {
      Shape item = take(list->items[i]);
      if (i > 0 && item != inner) {
        fail(Fault::shape, "the list is ragged: item 1 has shape ", inner, ", and item ", i + 1, " has shape ", item,
             ".");
      }
      inner = std::move(item);
    }
    return concatenated({length(list->items)}, inner);
  }
};

Survey survey_of(const Value& value) {
  Survey survey;
  survey.shape = survey.take(value);
  survey.complex = holds_complex(value);
  return survey;
}

// Where the index-th element in column order is, as R counts. `outer` leads to its array in a list.
std::string place(Shape outer, const Shape& shape, int64_t index) {
  for (const int64_t size : shape) {
    outer.push_back(index % size + 1);
    index /= size;
  }
  if (outer.empty()) return "";
  if (outer.size() == 2) return text(" at row ", outer[0], ", column ", outer[1]);
  return outer.size() == 1 ? text(" at position ", outer[0]) : text(" at position ", outer);
}

bool is_storable(const Scalar& value, DType dtype) {
  return is_inexact(dtype) || (!value.value().is_nan() && value.fits(dtype));
}

[[noreturn]] void fail_to_store(const Scalar& value, DType dtype, const std::string& where) {
  if (value.value().is_nan())
    fail(Fault::value, "cannot store the NA or NaN", where, " as ", dtype, ". Use a floating dtype.");
  const IntegerRange range = integer_range(dtype);
  fail(Fault::value, "cannot store the value ", value, where, " as ", dtype, ", which runs from ", range.lowest, " to ",
       range.highest, ".");
}

Tensor in_column_order(const Tensor& tensor) { return tensor.with_layout(tensor.layout().reversed()); }

void check_storable(const Tensor& values, DType dtype, const Shape& outer) {
  if (is_complex(values.dtype()) && !is_inexact(dtype)) return check_storable(cpu::part_of(values, 0), dtype, outer);
  if (is_inexact(dtype) || (!is_floating(values.dtype()) && promote_types(values.dtype(), dtype) == dtype)) return;
  const Tensor flat = cpu::packed(in_column_order(values), values.dtype());
  const IntegerRange range = integer_range(dtype);
  visit_stored(flat.dtype(), [&](auto zero) {
    const auto* first = flat.read<decltype(zero)>();
    for (int64_t i = 0, count = flat.numel(); i < count; ++i) {
      const auto rough = convert<double>(math::real(first[i]));
      if (rough >= static_cast<double>(range.lowest) && rough < static_cast<double>(range.highest)) continue;
      if (!is_storable(flat.at(i), dtype)) fail_to_store(flat.at(i), dtype, place(outer, values.shape(), i));
    }
  });
}

[[noreturn]] void fail_to_read(const std::string& item, const std::string& where) {
  constexpr size_t longest_shown = 60;
  size_t end = std::min(item.size(), longest_shown);
  while (end < item.size() && (item[end] & 0xc0) == 0x80) ++end;  // Keeps a UTF-8 character whole.
  std::string_view hint = ".";
  if (std::any_of(item.begin(), item.end(), [](char c) { return (c & 0x80) != 0; }))
    hint = ": it has a character outside ASCII, such as a byte-order mark, a no-break space or a typeset minus.";
  if (item.find(',') != std::string::npos)
    hint = ": it has a comma. Write the decimal mark as a point, with no thousands separator.";
  if (parse_complex(item)) hint = ": it is complex. Ask for a complex dtype.";
  if (item.find_first_not_of(" \t\r\n") == std::string::npos) hint = ": it is empty.";
  fail(Fault::value, "cannot read \"", item.substr(0, end), end < item.size() ? "..." : "", "\"", where, " as a number",
       hint);
}

Tensor parsed(const Strings& strings, DType dtype, const Shape& outer) {
  const Tensor values =
      Tensor::uninitialized({strings.shape.rbegin(), strings.shape.rend()}, of_kind(DType::float128, dtype));
  Quad* out = values.write<Quad>();
  const FloatFormat format = is_inexact(dtype) ? float_format(dtype) : kBinary128;
  std::vector<uint8_t> unread(strings.items.size());
  parallel_each(length(strings.items), grain_for(2000), [&](int64_t i) {
    if (is_complex(dtype)) {
      const std::optional<Complex<Quad>> number = parse_complex(strings.items[i], format);
      reinterpret_cast<Complex<Quad>*>(out)[i] = number.value_or(Quad(0));
      unread[i] = number ? 0 : 1;
      return;
    }
    const std::optional<Quad> number = parse_number(strings.items[i], format);
    out[i] = number.value_or(0);
    unread[i] = number ? 0 : 1;
  });
  const int64_t first = std::find(unread.begin(), unread.end(), 1) - unread.begin();
  if (first < length(unread)) fail_to_read(strings.items[first], place(outer, strings.shape, first));
  return in_column_order(values);
}

// Writes a value into the contiguous result, from `offset` on.
void write_value(const Tensor& result, int64_t& offset, const Value& value, Shape& path) {
  const DType dtype = result.dtype();
  if (const auto* list = value.get<List>()) {
    path.push_back(0);
    for (const Value& item : list->items) {
      ++path.back();
      write_value(result, offset, item, path);
    }
    path.pop_back();
  } else if (const auto* scalar = value.get<Scalar>();
             scalar != nullptr && scalar->is_complex() && !is_complex(dtype)) {
    write_value(result, offset, Array{Operand(*scalar), {}}, path);
  } else if (scalar != nullptr) {
    if (!is_storable(*scalar, dtype)) fail_to_store(*scalar, dtype, place(path, {}, 0));
    visit_stored(dtype, [&](auto zero) { result.write<decltype(zero)>()[offset++] = scalar->to<decltype(zero)>(); });
  } else {
    const auto* tensor = value.get<Tensor>();
    const auto* array = value.get<Array>();
    const Tensor source = tensor != nullptr  ? *tensor
                          : array != nullptr ? array->values
                                             : parsed(*value.get<Strings>(), dtype, path);
    if (tensor == nullptr) check_storable(source, dtype, path);
    Layout layout = Layout::contiguous(source.shape());
    layout.offset = offset;
    backend::copy(result.with_layout(std::move(layout)), source);
    offset += source.numel();
  }
}

Tensor assemble(const Value& data, const Shape& shape, DType dtype) {
  Tensor result = Tensor::uninitialized(shape, dtype);
  int64_t offset = 0;
  Shape path;
  write_value(result, offset, data, path);
  return result;
}

}  // namespace

Tensor to_tensor(const Value& data, std::optional<DType> dtype) {
  const Survey survey = survey_of(data);
  if (survey.text && !dtype) fail(Fault::dtype, "text is only read as numbers when a dtype is given, as in quad(x).");
  return assemble(data, survey.shape, dtype.value_or(survey.natural()));
}

Tensor as_tensor(const Value& data, std::optional<DType> dtype) {
  const auto* given = data.get<Tensor>();
  return given != nullptr ? autograd::cast(*given, dtype.value_or(given->dtype())) : to_tensor(data, dtype);
}

Tensor to_literal(const Value& data, std::optional<DType> peer) {
  if (const auto* scalar = data.get<Scalar>()) return Operand(*scalar);
  const Survey survey = survey_of(data);
  if (survey.tensors || survey.text || (!peer && survey.stated)) return to_tensor(data, std::nullopt);
  if (survey.complex) return assemble(data, survey.shape, DType::complex128).as_literal();
  // Integers with NA take the dtype beside them, which stores NaN or refuses by its own name.
  const DType dtype = is_floating(survey.natural()) ? DType::float64
                      : survey.missing && peer      ? *peer
                                                    : survey.natural();
  return assemble(data, survey.shape, is_inexact(dtype) ? promote_types(real_dtype(dtype), DType::float64) : dtype)
      .as_literal();
}

Tensor settle(const Tensor& operand, DType dtype) {
  if (operand.is_literal()) check_storable(operand, dtype, {});
  return autograd::cast(operand, dtype);
}

}  // namespace qt::ops
