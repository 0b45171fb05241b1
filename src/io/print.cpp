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

class Printer {
 public:
  Printer(const Tensor& tensor, const PrintOptions& options)
      : tensor_(tensor),
        options_(options),
        summarised_(static_cast<double>(tensor.numel()) > options.threshold),
        decimals_(options.precision) {
    int64_t count = 1;
    for (int64_t dim = 0; dim < tensor.rank(); ++dim)
      count *= is_cut(dim) ? std::max<int64_t>(1, 2 * options.edge_items) : tensor.size(dim);
    require_room(count, sizeof(Quad));
    std::vector<Quad> shown;
    collect(0, 0, shown);
    if (is_floating(tensor.dtype())) {
      shown.erase(std::remove_if(shown.begin(), shown.end(), [](Quad x) { return x.is_zero() || !x.is_finite(); }),
                  shown.end());
      choose_notation(shown);
    }
    for (const Quad x : shown) {
      check_interrupt();
      width_ = std::max(width_, length(unpadded(x)));
    }
  }

  void write(std::string& out, int64_t dim, int64_t offset) const {
    if (dim == tensor_.rank()) {
      check_interrupt();
      const std::string number = unpadded(tensor_.at(offset).value());
      out.append(std::max<int64_t>(0, width_ - length(number)), ' ').append(number);
      return;
    }
    const bool innermost = dim == tensor_.rank() - 1;
    const int64_t indent = kIndent + dim;
    const int64_t per_line = innermost ? std::max<int64_t>(1, (options_.line_width - indent) / (width_ + 2)) : 1;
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

  void collect(int64_t dim, int64_t offset, std::vector<Quad>& shown) const {
    if (dim == tensor_.rank()) return shown.push_back(tensor_.at(offset).value());
    check_interrupt();
    for (const int64_t position : positions(dim)) {
      if (position != kGap) collect(dim + 1, offset + position * tensor_.stride(dim), shown);
    }
  }

  void choose_notation(const std::vector<Quad>& values) {
    if (values.empty()) return;
    Quad smallest = Quad::infinity();
    Quad largest = 0;
    for (const Quad x : values) {
      whole_ = whole_ && math::trunc(x) == x;
      smallest = std::min(smallest, math::abs(x));
      largest = std::max(largest, math::abs(x));
    }
    scientific_ = options_.scientific.value_or(largest / smallest > 1000 || largest > 1e8 || smallest < 1e-4);
    if (options_.significant)
      decimals_ = std::max(0, *options_.significant - 1 - (scientific_ ? 0 : decimal_exponent(smallest)));
  }

  std::string unpadded(Quad x) const {
    if (tensor_.dtype() == DType::boolean) return x.is_zero() ? "False" : "True";
    if (!is_floating(tensor_.dtype())) return std::to_string(static_cast<int64_t>(x));
    if (x.is_nan()) return "nan";
    if (x.is_inf()) return x.is_negative() ? "-inf" : "inf";
    if (scientific_) return scientific_text(x, decimals_);
    return whole_ ? fixed_text(x, 0) + "." : fixed_text(x, decimals_);
  }

  const Tensor& tensor_;
  const PrintOptions& options_;
  bool summarised_;
  bool whole_ = true;
  bool scientific_ = false;
  int decimals_;
  int64_t width_ = 1;
};

std::vector<std::string> suffixes(const Tensor& tensor) {
  std::vector<std::string> notes;
  const bool empty = tensor.numel() == 0;
  if (!tensor.device().is_cpu()) notes.push_back(text("device='", tensor.device(), "'"));
  if (empty && tensor.rank() != 1) {
    const std::string sizes = text(tensor.shape());
    notes.push_back(text("size=(", sizes.substr(1, sizes.size() - 2), ")"));
  }
  const bool evident = !empty && (tensor.dtype() == DType::int64 || tensor.dtype() == DType::boolean);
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
