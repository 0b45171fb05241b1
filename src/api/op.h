// Ops by their public names. A family file lists its own at its end:
//
//   const Family kArithmetic{{"add", add}, {"sub", sub}};
//
// An op's C++ parameters are in the order of its R formals.
#pragma once

#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <utility>

#include "api/arguments.h"

namespace qt::ops {

class Op {
 public:
  enum class Kind {
    plain,
    // Its R formals end with `device` and `requires_grad`, which the registry deals with.
    factory,
    // It returns a view of all its input, so that its in-place form changes the layout.
    rearrangement,
    // Its result is that of one map, so that its in-place form needs no temporary.
    single_map,
  };

  template <class Result, class... Parameters>
  Op(std::string_view name, Result (*function)(Parameters...), Kind kind = Kind::plain)
      : name_(name),
        kind_(kind),
        arity_(sizeof...(Parameters)),
        function_(reinterpret_cast<Erased>(function)),
        invoke_(invoke<Result, Parameters...>) {}

  std::string_view name() const { return name_; }
  Value call(const Arguments& arguments) const;
  // name_(), for an op that has no special one: computes the result, then writes it into the first argument.
  Value call_in_place(Arguments& arguments) const;

 private:
  using Erased = void (*)();

  // Braces convert the arguments from left to right, so that the first bad one is reported.
  struct InOrder {
    template <class Result, class... Parameters, class... Given>
    InOrder(Result (*function)(Parameters...), Given&&... given) {
      if constexpr (std::is_void_v<Result>) {
        function(std::forward<Given>(given)...);
      } else {
        result = function(std::forward<Given>(given)...);
      }
    }
    Value result;
  };

  template <class Result, class... Parameters, size_t... I>
  static Value invoke_with(Result (*function)(Parameters...), [[maybe_unused]] const Arguments& arguments,
                           std::index_sequence<I...> /*arity*/) {
    return InOrder{function, Argument(arguments, I).as<std::decay_t<Parameters>>()...}.result;
  }

  template <class Result, class... Parameters>
  static Value invoke(Erased function, const Arguments& arguments) {
    return invoke_with(reinterpret_cast<Result (*)(Parameters...)>(function), arguments,
                       std::index_sequence_for<Parameters...>{});
  }

  std::string_view name_;
  Kind kind_;
  size_t arity_;
  Erased function_;
  Value (*invoke_)(Erased, const Arguments&);
};

struct Family {
  Family(std::initializer_list<Op> ops);
};

Value call(std::string_view name, Arguments& arguments);

}  // namespace qt::ops
