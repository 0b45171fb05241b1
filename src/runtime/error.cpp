#include "runtime/error.h"

#include <utility>

namespace qt {
namespace {
std::vector<Warning> pending_warnings;
}

std::string_view fault_name(Fault fault) {
  static constexpr std::string_view names[] = {"argument", "shape",    "dtype",       "index",    "value",
                                               "memory",   "singular", "convergence", "autograd", "unsupported",
                                               "format",   "file",     "device"};
  return names[static_cast<int>(fault)];
}

void describe(std::string& out, std::string_view words) { out += words; }

void describe(std::string& out, int64_t number) { out += std::to_string(number); }

void describe(std::string& out, const std::vector<int64_t>& sizes) {
  out += '[';
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (i > 0) out += ", ";
    describe(out, sizes[i]);
  }
  out += ']';
}

std::string Piece::joined(std::initializer_list<Piece> pieces) {
  std::string out;
  for (const Piece& piece : pieces) {
    if (piece.write_ != nullptr) {
      piece.write_(out, piece.value_);
    } else {
      out += static_cast<const char*>(piece.value_);
    }
  }
  return out;
}

void Piece::raise(Fault fault, std::initializer_list<Piece> pieces) { throw Error(fault, joined(pieces)); }

std::string counted(int64_t count, std::string_view noun) { return text(count, " ", noun, count == 1 ? "" : "s"); }

void warn(std::string kind, std::string message) { pending_warnings.push_back({std::move(kind), std::move(message)}); }

std::vector<Warning> take_warnings() { return std::exchange(pending_warnings, {}); }

}  // namespace qt
