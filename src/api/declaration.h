// The table of all ops, as a host reads it. op.h says how one is declared.
#pragma once

#include <deque>

#include "api/op.h"

namespace qt::ops {

class Declaration {
 public:
  // `original` is the op that this one is another name for, if it is.
  Declaration(const Op& op, const Declaration* original);
  // The form name_() of an op that has the trait kInPlace.
  Declaration in_place_form() const;

  const std::string& name() const { return name_; }
  // The name that messages and traces use: its own, or that of the op that it is another name for.
  const std::string& original_name() const { return original_name_; }
  const std::vector<Parameter>& parameters() const { return parameters_; }
  bool has(Traits any) const { return (traits_ & any) != 0; }
  bool is_in_place_form() const { return in_place_form_; }
  bool takes_out() const { return op_.form_->takes_out; }
  bool returns_nothing() const { return op_.form_->returns_nothing; }
  Traits traits_for(const Arguments& bound) const {
    return traits_ | (op_.more_traits_ != nullptr ? op_.more_traits_(bound) : 0);
  }

  // Puts arguments that were given by name into the order of the parameters, and fills in the defaults.
  void bind(Arguments& arguments) const;
  // Runs its function, and nothing else, on bound arguments.
  Value invoke(const Arguments& bound, const Tensor& out = {}) const {
    return op_.form_->invoke(op_.function_, bound, out);
  }

  static void declare(const Op& op);

 private:
  Op op_;
  std::string name_;
  std::string original_name_;
  std::vector<Parameter> parameters_;
  Traits traits_;
  bool in_place_form_ = false;
};

const std::deque<Declaration>& declarations();
// Null if there is no such op.
const Declaration* find_declaration(std::string_view name);

}  // namespace qt::ops
