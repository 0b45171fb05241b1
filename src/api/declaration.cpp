#include "api/declaration.h"

#include <algorithm>
#include <unordered_map>

#include "number/decimal.h"

namespace qt::ops {
namespace {

struct Table {
  std::deque<Declaration> all;  // A deque keeps their addresses.
  std::unordered_map<std::string_view, const Declaration*> by_name;

  const Declaration& add(Declaration declaration) {
    const Declaration& kept = all.emplace_back(std::move(declaration));
    if (!by_name.emplace(kept.name(), &kept).second) throw std::logic_error(kept.name() + " is declared twice.");
    return kept;
  }
};

Table& table() {
  static Table ops;
  return ops;
}

// Functions saved by the first release pass these ops their arguments in order, but under other names. Each op is
// listed with the first of those.
constexpr std::pair<std::string_view, std::string_view> kFormerNames[] = {
    {"as_tensor", "ndarray"}, {"backward", "tensors"}, {"bool", "x"},           {"dot", "a"},
    {"matmul", "a"},          {"quad", "x"},           {"require_finite", "b"}, {"require_finite_square", "a"},
    {"split", "input"}};

bool has_former_names(std::string_view op, std::string_view first) {
  return std::find(std::begin(kFormerNames), std::end(kFormerNames), std::pair(op, first)) != std::end(kFormerNames);
}

// The items between commas, where those inside brackets do not count.
std::vector<std::string_view> comma_separated(std::string_view items) {
  std::vector<std::string_view> parts;
  while (!items.empty()) {
    const size_t bracket = items.find('[');
    const size_t end = std::min(items.size(), items.find(", ", bracket < items.find(',') ? items.find(']') : 0));
    parts.push_back(items.substr(0, end));
    items.remove_prefix(std::min(items.size(), end + 2));
  }
  return parts;
}

Value parse_default(std::string_view literal) {
  const std::string_view inside = literal.substr(1, literal.size() - 2);
  if (literal == "none") return {};
  if (literal == "true" || literal == "false") return literal == "true";
  if (literal.front() == '\'') return std::string(inside);
  if (literal.front() == '[') {
    List list;
    for (const std::string_view item : comma_separated(inside)) list.items.push_back(parse_default(item));
    return list;
  }
  // A real default is the double that a host would pass for it.
  const Scalar number = parse_number(literal, float_format(DType::float64)).value();
  return literal.find_first_of(".e") == std::string_view::npos ? Scalar(number.to<int64_t>()) : number;
}

std::vector<Parameter> parse_parameters(std::string_view list) {
  std::vector<Parameter> parameters;
  for (std::string_view item : comma_separated(list)) {
    Parameter& parameter = parameters.emplace_back();
    parameter.variadic = item.front() == '*';
    item.remove_prefix(parameter.variadic ? 1 : 0);
    constexpr std::string_view equals = " = ";
    parameter.name = item.substr(0, item.find(equals));
    if (parameter.name != item) parameter.fallback = parse_default(item.substr(parameter.name.size() + equals.size()));
  }
  return parameters;
}

}  // namespace

Declaration::Declaration(const Op& op, const Declaration* original)
    : op_(original != nullptr ? original->op_ : op), traits_(op.traits_) {
  const std::string_view signature = op.signature_;
  const size_t bracket = signature.find('(');
  name_ = signature.substr(0, bracket);
  original_name_ = original != nullptr ? original->name_ : name_;
  if (!has(kFaces)) traits_ |= name_.find('.') == std::string::npos ? kFunction | kMethod : kFunction;
  if (original != nullptr) traits_ |= original->traits_ & ~(kFaces | kInPlace);

  parameters_ = parse_parameters(signature.substr(bracket + 1, signature.size() - bracket - 2));
  if (parameters_.size() != op_.form_->arity)
    throw std::logic_error("The signature of " + name_ + " does not name each parameter of its function.");
  for (size_t i = 0; i < parameters_.size(); ++i) parameters_[i].type = op_.form_->types[i];
  if (has(kFactory)) {
    parameters_.push_back({"device", kTypeName<Argument>, false, Value()});
    parameters_.push_back({"requires_grad", kTypeName<bool>, false, Value(false)});
  }
}

Declaration Declaration::in_place_form() const {
  Declaration form = *this;
  form.name_ += '_';
  form.original_name_ += '_';
  // It writes the result back on the host, and its target keeps its dtype.
  form.traits_ &=
      ~(kInPlace | kGpu | kAutocastNarrow | kAutocastWide | kAutocastWidest | kPolicyNarrow | kPolicyWidest);
  form.in_place_form_ = true;
  return form;
}

void Declaration::declare(const Op& op) {
  const Declaration& declared = table().add({op, op.same_as_.empty() ? nullptr : table().by_name.at(op.same_as_)});
  if (declared.has(kInPlace)) table().add(declared.in_place_form());
}

void Declaration::bind(Arguments& arguments) const {
  auto& [values, names] = arguments;
  const auto given = static_cast<int64_t>(names.size());
  const bool in_order =
      given > 0 && !parameters_.empty() && names[0] != parameters_[0].name && has_former_names(name_, names[0]);
  for (size_t i = 0; i < parameters_.size(); ++i) {
    const Parameter& parameter = parameters_[i];
    // Functions saved by the first release also pass some required arguments by position alone.
    if (i < names.size() && (in_order || (!parameter.fallback && names[i].empty()))) names[i] = parameter.name;
    const size_t found =
        std::find(names.begin() + static_cast<int64_t>(i), names.end(), parameter.name) - names.begin();
    if (found == names.size()) {
      if (!parameter.fallback) fail(Fault::argument, "the argument `", parameter.name, "` is missing.");
      values.push_back(*parameter.fallback);
      names.push_back(parameter.name);
    }
    if (found == i) continue;
    std::swap(values[i], values[found]);
    std::swap(names[i], names[found]);
  }
  if (names.size() == parameters_.size()) return;
  const std::string_view extra = names[parameters_.size()];
  if (!extra.empty()) fail(Fault::unsupported, "there is no argument `", extra, "`.");
  fail(Fault::argument, "takes ", counted(length(parameters_), "argument"), ", and got ", given, ".");
}

Family::Family(std::initializer_list<Op> ops) {
  for (const Op& op : ops) Declaration::declare(op);
}

const std::deque<Declaration>& declarations() { return table().all; }

const Declaration* find_declaration(std::string_view name) {
  const auto found = table().by_name.find(name);
  return found == table().by_name.end() ? nullptr : found->second;
}

}  // namespace qt::ops
