// A borrowed callable. It lets a driver stay untemplated without the allocation of std::function.
#pragma once

#include <utility>

namespace qt {

template <class Signature>
class FunctionRef;

template <class Result, class... Parameters>
class FunctionRef<Result(Parameters...)> {
 public:
  template <class F>
  FunctionRef(const F& f)
      : callable_(&f), call_([](const void* callable, Parameters... parameters) -> Result {
          return (*static_cast<const F*>(callable))(std::forward<Parameters>(parameters)...);
        }) {}

  Result operator()(Parameters... parameters) const {
    return call_(callable_, std::forward<Parameters>(parameters)...);
  }

 private:
  const void* callable_;
  Result (*call_)(const void*, Parameters...);
};

}  // namespace qt
