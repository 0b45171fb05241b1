// A tensor as PyTorch prints it.
#pragma once

#include <optional>
#include <string>

#include "tensor/tensor.h"

namespace qt::io {

struct PrintOptions {
  int precision = 4;  // Decimals.
  double threshold = 1000;
  int64_t edge_items = 3;
  int64_t line_width = 80;
  std::optional<bool> scientific;
  // R's `digits`: enough decimals for this many significant digits, in place of `precision`.
  std::optional<int> significant;
};

PrintOptions& print_options();
std::string tensor_text(const Tensor& tensor, const PrintOptions& options = print_options());

}  // namespace qt::io
