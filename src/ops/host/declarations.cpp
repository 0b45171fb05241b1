// The table of ops, as values that a host can read through the same calls as any other.
#include <algorithm>

#include "api/declaration.h"

namespace qt::ops {
namespace {

Strings ops_with(const Argument& trait) {
  const auto* found = std::find(std::begin(kTraitNames), std::end(kTraitNames), trait.as<std::string>());
  if (found == std::end(kTraitNames)) trait.reject("the name of a trait");
  std::vector<std::string> names;
  for (const Declaration& op : declarations()) {
    if (op.has(1U << (found - kTraitNames))) names.push_back(op.name());
  }
  return vector_of(std::move(names));
}

Value describe_parameter(const Parameter& parameter) {
  return List{{std::string(parameter.name), std::string(parameter.type.name), parameter.type.takes_none,
               parameter.variadic, !parameter.fallback, parameter.fallback.value_or(Value())},
              {"name", "type", "takes_none", "variadic", "required", "default"}};
}

// None if there is no such op.
Value describe_op(const std::string& name) {
  const Declaration* op = find_declaration(name);
  if (op == nullptr) return {};
  List parameters;
  for (const Parameter& parameter : op->parameters()) parameters.items.push_back(describe_parameter(parameter));
  std::vector<std::string> traits;
  for (size_t bit = 0; bit < std::size(kTraitNames); ++bit) {
    if (op->has(1U << bit)) traits.emplace_back(kTraitNames[bit]);
  }
  return List{{op->name(), op->original_name(), parameters, vector_of(std::move(traits)), op->returns_nothing()},
              {"name", "original", "parameters", "traits", "returns_nothing"}};
}

const Family kDeclarations{
    {"ops_with(trait)", ops_with, kInternal | kUntraced},
    {"declaration(name)", describe_op, kInternal | kUntraced},
};

}  // namespace
}  // namespace qt::ops
