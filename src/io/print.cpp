#include "io/print.h"

#include <algorithm>

#include "autograd/graph.h"
#include "number/decimal.h"
#include "number/math.h"
#include "runtime/threads.h"

namespace qt::io {
namespace {

constexpr std::string_view kPrefix = "tensor(";
constexpr int64_t kIndent = kPrefix.size();
constexpr int64_t kGap = -1;

// One way to write all of a set of real numbers.
class Notation {
 public:
  Notation() = default;
  Notation(std::vector<Quad> values, DType dtype, const PrintOptions& options)
      : dtype_(dtype), decimals_(options.precision) {
    if (is_inexact(dtype)) {
      values.erase(std::remove_if(values.begin(), values.end(), [](Quad x) { return x.is_zero() || !x.is_finite(); }),
                   values.end());
      choose(values, options);
    }
    for (const Quad x : values) {
      check_interrupt();
      width_ = std::max(width_, length(unpadded(x)));
    }
  }

  int64_t width() const { return width_; }

  std::string unpadded(Quad x) const {
    if (dtype_ == DType::boolean) return x.is_zero() ? "False" : "True";
    if (!is_inexact(dtype_)) return std::to_string(static_cast<int64_t>(x));
    if (x.is_nan()) return "nan";
    if (x.is_inf()) return x.is_negative() ? "-inf" : "inf";
    if (scientific_) return scientific_text(x, decimals_);
    return whole_ ? fixed_text(x, 0) + "." : fixed_text(x, decimals_);
  }

 private:
  void choose(const std::vector<Quad>& values, const PrintOptions& options) {
    if (values.empty()) return;
    Quad smallest = Quad::infinity();
    Quad largest = 0;
    for (const Quad x : values) {
      whole_ = whole_ && math::trunc(x) == x;
      smallest = std::min(smallest, math::abs(x));
      largest = std::max(largest, math::abs(x));
    }
    scientific_ = options.scientific.value_or(largest / smallest > 1000 || largest > 1e8 || smallest < 1e-4);
    if (options.significant)
      decimals_ = std::max(0, *options.significant - 1 - (scientific_ ? 0 : decimal_exponent(smallest)));
  }

  DType dtype_ = DType::float32;
  bool whole_ = true;
  bool scientific_ = false;
  int decimals_ = 0;
  int64_t width_ = 1;
};

class Printer {
 public:
  Printer(const Tensor& tensor, const PrintOptions& options)
      : tensor_(tensor), options_(options), summarised_(static_cast<double>(tensor.numel()) > options.threshold) {
    int64_t count = 1;
    for (int64_t dim = 0; dim < tensor.rank(); ++dim)
      count *= is_cut(dim) ? std::max<int64_t>(1, 2 * options.edge_items) : tensor.size(dim);
    require_room(count, sizeof(Quad));
    const auto notation_of = [&](Quad Complex<Quad>::*part) {
      std::vector<Quad> shown;
      collect(0, 0, part, shown);
      return Notation(std::move(shown), tensor.dtype(), options);
    };
    real_ = notation_of(&Complex<Quad>::re);
    if (is_complex(tensor.dtype())) imaginary_ = notation_of(&Complex<Quad>::im);
  }

  void write(std::string& out, int64_t dim, int64_t offset) const {
    if (dim == tensor_.rank()) {
      check_interrupt();
      out += element(tensor_.at(offset));
      return;
    }
    const bool innermost = dim == tensor_.rank() - 1;
    const int64_t indent = kIndent + dim;
    const int64_t width = real_.width() + (is_complex(tensor_.dtype()) ? imaginary_.width() + 1 : 0);
    const int64_t per_line = innermost ? std::max<int64_t>(1, (options_.line_width - indent) / (width + 2)) : 1;
    int64_t count = 0;
    out += '[';
    for (const int64_t position : positions(dim)) {
      if (count > 0 && count % per_line != 0) {
        out += ", ";
      } else if (count > 0) {
        out.append(",").append(innermost ? 1 : tensor_.rank() - dim - 1, '\n').append(indent + 1, ' ');
      }
      ++count;
      if (position == kGap) {
        out += innermost ? " ..." : "...";
      } else {
        write(out, dim + 1, offset + position * tensor_.stride(dim));
      }
    }
    out += ']';
  }

 private:
  bool is_cut(int64_t dim) const { return summarised_ && tensor_.size(dim) > 2 * options_.edge_items; }

  Shape positions(int64_t dim) const {
    const int64_t size = tensor_.size(dim);
    if (!is_cut(dim)) return all_dims(size);
    Shape kept = all_dims(options_.edge_items);
    kept.push_back(kGap);
    for (int64_t i = size - options_.edge_items; i < size; ++i) kept.push_back(i);
    return kept;
  }

  void collect(int64_t dim, int64_t offset, Quad Complex<Quad>::*part, std::vector<Quad>& shown) const {
    if (dim == tensor_.rank()) return shown.push_back(tensor_.at(offset).complex_value().*part);
    check_interrupt();
    for (const int64_t position : positions(dim)) {
      if (position != kGap) collect(dim + 1, offset + position * tensor_.stride(dim), part, shown);
    }
  }

  // As in PyTorch, an imaginary part is not padded.
  std::string element(const Scalar& value) const {
    const auto [re, im] = value.complex_value();
    std::string number = real_.unpadded(re);
    number.insert(0, std::max<int64_t>(0, real_.width() - length(number)), ' ');
    if (!value.is_complex()) return number;
    const std::string rest = imaginary_.unpadded(im);
    return text(number, rest.front() == '-' ? "" : "+", rest, "j");
  }

  const Tensor& tensor_;
  const PrintOptions& options_;
  bool summarised_;
  Notation real_;
  Notation imaginary_;
};

std::vector<std::string> suffixes(const Tensor& tensor) {
  std::vector<std::string> notes;
  const bool empty = tensor.numel() == 0;
  if (!tensor.device().is_cpu()) notes.push_back(text("device='", tensor.device(), "'"));
  if (empty && tensor.rank() != 1) {
    const std::string sizes = text(tensor.shape());
    notes.push_back(text("size=(", sizes.substr(1, sizes.size() - 2), ")"));
  }
  const bool evident = !empty && (tensor.dtype() == DType::int64 || tensor.dtype() == DType::boolean ||
                                  tensor.dtype() == complex_dtype(default_dtype()));
  if (tensor.dtype() != default_dtype() && !evident) notes.push_back(text("dtype=torch.", tensor.dtype()));
  if (autograd::requires_grad(tensor)) {
    notes.push_back(autograd::is_leaf(tensor) ? "requires_grad=True"
                                              : text("grad_fn=<", autograd::grad_fn_name(tensor), ">"));
  }
  return notes;
}

}  // namespace

PrintOptions& print_options() {
  static PrintOptions options;
  return options;
}

std::string tensor_text(const Tensor& tensor, const PrintOptions& options) {
  std::string out(kPrefix);
  if (tensor.numel() == 0) {
    out += "[]";
  } else {
    Printer(tensor, options).write(out, 0, 0);
  }
  // PyTorch counts the last line of the numbers two characters too long.
  auto line = static_cast<int64_t>(out.size() - (out.rfind('\n') + 1)) + 2;
  for (const std::string& note : suffixes(tensor)) {
    const bool fits = line + length(note) + 2 <= options.line_width;
    out.append(fits ? ", " : ",\n" + std::string(kIndent, ' ')).append(note);
    line = (fits ? line + 2 : kIndent) + length(note);
  }
  return out + ")";
}

}  // namespace qt::io
