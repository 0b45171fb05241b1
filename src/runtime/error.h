// Errors and warnings. The bridge turns them into classed R conditions.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace qt {

enum class Fault {
  argument,
  shape,
  dtype,
  index,
  value,
  memory,
  singular,
  convergence,
  autograd,
  unsupported,
  format,
  file,
  device
};

std::string_view fault_name(Fault fault);

class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

// How a value reads in a message. Other types add an overload beside their definition.
void describe(std::string& out, std::string_view words);
void describe(std::string& out, int64_t number);
void describe(std::string& out, const std::vector<int64_t>& sizes);

// One part of a message. It keeps the formatting code out of the functions that can fail.
class Piece {
 public:
  Piece(const char* words) : value_(words), write_(nullptr) {}
  template <class T>
  Piece(const T& value)
      : value_(&value),
        write_([](std::string& out, const void* erased) { describe(out, *static_cast<const T*>(erased)); }) {}
  Piece(const std::string& words) : Piece(words.c_str()) {}

  static std::string joined(std::initializer_list<Piece> pieces);
  [[noreturn]] static void raise(Fault fault, std::initializer_list<Piece> pieces);

 private:
  const void* value_;
  void (*write_)(std::string&, const void*);
};

template <class... Parts>
std::string text(const Parts&... parts) {
  return Piece::joined({parts...});
}

// "1 row", "3 rows".
std::string counted(int64_t count, std::string_view noun);

template <class... Parts>
[[noreturn, gnu::cold]] void fail(Fault fault, const Parts&... parts) {
  Piece::raise(fault, {parts...});
}

struct Warning {
  std::string kind;
  std::string message;
};

// Warnings wait in a queue until the operation is over. Main thread only.
void warn(std::string kind, std::string message);
std::vector<Warning> take_warnings();

}  // namespace qt
