// Facts about a tensor, and its contents as the host's values.
#include <algorithm>

#include "api/op.h"
#include "cpu/map/copy.h"
#include "io/print.h"
#include "number/complex_text.h"
#include "number/decimal.h"
#include "ops/ops.h"
#include "runtime/threads.h"

namespace qt::ops {
namespace {

int64_t existing_dim(const Tensor& input, int64_t dim) {
  if (input.rank() == 0) fail(Fault::index, "a 0-d tensor has no dim ", dim, ".");
  return wrap_dim(dim, input.rank());
}

Value size(const Tensor& input, std::optional<int64_t> dim) {
  return dim ? Value(input.size(existing_dim(input, *dim))) : Value(Size{input.shape()});
}

Value stride(const Tensor& input, std::optional<int64_t> dim) {
  if (dim) return input.stride(existing_dim(input, *dim));
  const Shape& strides = input.layout().strides;
  return List{{strides.begin(), strides.end()}, {}};
}

// A double goes as an array, which keeps R's NA apart from NaN.
Value element(const Tensor& single) {
  const Scalar value = single.item();
  return real_dtype(single.dtype()) == DType::float64
             ? Value(Array{single.with_layout({{}, {}, single.layout().offset}), {}})
             : Value(value);
}

Value tolist(const Tensor& input) {
  if (input.rank() == 0) return element(input);
  if (input.rank() == 1) return Array{input, {}};
  int64_t lists = 1;
  for (int64_t d = 0; d + 1 < input.rank() && input.size(d) > 0; ++d) lists *= input.size(d);
  require_room(lists, kBytesPerItem);
  List rows;
  for (int64_t i = 0; i < input.size(0); ++i) {
    check_interrupt();
    rows.items.push_back(tolist(input.with_layout(input.layout().selected(0, i))));
  }
  return rows;
}

int checked_digits(int64_t digits) {
  constexpr int64_t most = 12000;  // Past the last digit of any quad.
  if (digits < 1 || digits > most) fail(Fault::argument, "`digits` must be from 1 to ", most, ", not ", digits, ".");
  return static_cast<int>(digits);
}

// With no `digits`, the shortest strings that read back to the same bits.
Strings as_strings(const Tensor& input, std::optional<int64_t> digits) {
  const int count = digits ? checked_digits(*digits) : 0;
  require_room(input.numel(), sizeof(std::string));
  const Tensor flat = cpu::packed(input.with_layout(input.layout().reversed()), input.dtype());
  Strings strings{std::vector<std::string>(flat.numel()), input.shape(), {}};
  const auto written = [&](Quad x) {
    return digits ? significant_text(x, count) : shortest_text(x, float_format(input.dtype()));
  };
  parallel_each(flat.numel(), grain_for(4000), [&](int64_t i) {
    const Scalar value = flat.at(i);
    if (value.is_complex()) {
      strings.items[i] = complex_text(written(value.complex_value().re), written(value.complex_value().im));
    } else if (value.is_floating()) {
      strings.items[i] = written(value.value());
    } else {
      strings.items[i] = text(Value(value));
    }
  });
  return strings;
}

Strings as_lines(const Tensor& input, std::optional<int64_t> digits) {
  io::PrintOptions options = io::print_options();
  if (digits) options.significant = checked_digits(*digits);
  return {{io::tensor_text(input, options)}, {}, {}};
}

const Family kAbout{
    {"shape(input)", +[](In input) { return Size{input.shape()}; }, kProperty | kReadsSizes | kComplex},
    {"Size(sizes = [])", +[](const Shape& sizes) { return Size{sizes}; }, kFunction},
    {"size(input, dim = none)", size, kMethod | kReadsSizes | kComplex},
    {"dim(input)", +[](In input) { return input.rank(); }, kMethod | kReadsNoValues | kComplex},
    {"ndim(input)", SameAs{"dim"}, kProperty},
    {"numel(input)", +[](In input) { return input.numel(); }, kReadsSizes | kComplex},
    {"nelement(input)", SameAs{"numel"}, kMethod},
    {"dtype(input)", +[](In input) { return input.dtype(); }, kProperty | kReadsNoValues | kComplex},
    {"stride(input, dim = none)", stride, kMethod | kReadsSizes | kComplex},
    {"storage_offset(input)", +[](In input) { return input.layout().offset; }, kMethod | kReadsNoValues | kComplex},
    {"element_size(input)", +[](In input) { return element_size(input.dtype()); }, kMethod | kReadsNoValues | kComplex},
    {"is_contiguous(input)", +[](In input) { return input.is_contiguous(); }, kMethod | kReadsNoValues | kComplex},
    {"is_floating_point(input)", +[](In input) { return is_floating(input.dtype()); }, kReadsNoValues | kComplex},
    {"is_complex(input)", +[](In input) { return is_complex(input.dtype()); }, kReadsNoValues | kComplex},
    {"item(input)", element, kMethod | kComplex},
    {"tolist(input)", tolist, kMethod | kComplex},
    {"numpy(input)",
     +[](In input) {
       return Array{input, input.dtype()};
     },
     kMethod | kComplex},
    {"format(x, digits)", as_strings, kInternal | kComplex},
    {"print(x, digits)", as_lines, kInternal | kReadsNoValues | kComplex},
};

}  // namespace
}  // namespace qt::ops
