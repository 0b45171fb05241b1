// The one description of an op. A family's file lists its own at the end, beside their functions:
//
//   const Family kArithmetic{
//       {"add(input, other, alpha = 1)", add, kInPlace},
//       {"linalg.det(A)", det, kAutocastWide},
//   };
//
// A signature names the function's parameters, in their order. A default is none, true, false, a number, a 'string' or
// a [list] of numbers. `*size` marks the parameter that also takes its items one by one. A host language builds its own
// functions from these declarations, and passes every argument by name.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "api/arguments.h"
#include "api/traits.h"

namespace qt::ops {

// As the last parameter of a function, and not in its signature: the tensor that the in-place form may compute straight
// into, or else an undefined one.
struct Out : Tensor {};

// Declares another name for an op that stands before it in the same family. Its parameters may have other names.
struct SameAs {
  std::string_view name;
};

struct Parameter {
  std::string_view name;
  TypeName type;
  bool variadic = false;
  std::optional<Value> fallback;  // A required parameter has none.
};

class Op {
 public:
  // Traits that it has only for some arguments, which come in the order of its parameters.
  using MoreTraits = Traits (*)(const Arguments&);

  template <class Result, class... Parameters>
  Op(std::string_view signature, Result (*function)(Parameters...), Traits traits = 0, MoreTraits more_traits = nullptr)
      : signature_(signature),
        traits_(traits),
        more_traits_(more_traits),
        function_(reinterpret_cast<Erased>(function)),
        form_(&kForm<Result, Parameters...>) {}
  Op(std::string_view signature, SameAs original, Traits faces = 0)
      : signature_(signature), same_as_(original.name), traits_(faces) {}

 private:
  friend class Declaration;
  using Erased = void (*)();

  // What the C++ type of a function says about it.
  struct Form {
    Value (*invoke)(Erased function, const Arguments& arguments, const Tensor& out);
    const TypeName* types;
    size_t arity;
    bool takes_out;
    bool returns_nothing;
  };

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

  template <class T>
  static T read(const Arguments& arguments, size_t index, const Tensor& out) {
    if constexpr (std::is_same_v<T, Out>) {
      return {out};
    } else {
      return Argument(arguments, index).as<T>();
    }
  }

  template <class Result, class... Parameters, size_t... I>
  static Value invoke_with(Result (*function)(Parameters...), [[maybe_unused]] const Arguments& arguments,
                           [[maybe_unused]] const Tensor& out, std::index_sequence<I...> /*arity*/) {
    return InOrder{function, read<std::decay_t<Parameters>>(arguments, I, out)...}.result;
  }

  template <class Result, class... Parameters>
  static Value invoke(Erased function, const Arguments& arguments, const Tensor& out) {
    return invoke_with(reinterpret_cast<Result (*)(Parameters...)>(function), arguments, out,
                       std::index_sequence_for<Parameters...>{});
  }

  template <class... Parameters>
  static constexpr TypeName kTypes[] = {kTypeName<std::decay_t<Parameters>>..., {}};
  template <class... Parameters>
  static constexpr bool kTakesOut = (std::is_same_v<std::decay_t<Parameters>, Out> || ...);
  template <class Result, class... Parameters>
  static constexpr Form kForm{invoke<Result, Parameters...>, kTypes<Parameters...>,
                              sizeof...(Parameters) - (kTakesOut<Parameters...> ? 1 : 0), kTakesOut<Parameters...>,
                              std::is_void_v<Result>};

  std::string_view signature_;
  std::string_view same_as_;
  Traits traits_;
  MoreTraits more_traits_ = nullptr;
  Erased function_ = nullptr;
  const Form* form_ = nullptr;
};

struct Family {
  Family(std::initializer_list<Op> ops);
};

}  // namespace qt::ops
