// Sums of products over labelled dims. Each pair of operands becomes one batched matrix product.
#include <algorithm>
#include <iterator>
#include <map>

#include "api/literal.h"
#include "api/op.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

// A letter is its character code. The dims under "..." are -1, -2, ... from the right.
using Labels = std::vector<int64_t>;

bool has(const Labels& labels, int64_t label) { return std::find(labels.begin(), labels.end(), label) != labels.end(); }

struct Term {
  Tensor tensor;
  Labels labels;

  int64_t dim_of(int64_t label) const { return std::find(labels.begin(), labels.end(), label) - labels.begin(); }
  int64_t size_of(int64_t label) const { return tensor.size(dim_of(label)); }

  // The dims in the order of the groups, with each group merged into one.
  Tensor grouped(const std::vector<Labels>& groups) const {
    Dims order;
    Shape shape;
    for (const Labels& group : groups) {
      shape.push_back(1);
      for (const int64_t label : group) {
        order.push_back(dim_of(label));
        shape.back() *= size_of(label);
      }
    }
    return reshape(permute(tensor, order), shape);
  }

  void take_diagonals() {
    for (int64_t d = 0; d < length(labels); ++d) {
      const int64_t label = labels[d];
      const int64_t first = dim_of(label);
      if (first == d) continue;
      if (tensor.size(first) != tensor.size(d))
        fail(Fault::shape, "a repeated subscript has sizes ", tensor.size(first), " and ", tensor.size(d), ".");
      tensor = movedim(diagonal(tensor, 0, first, d), {-1}, {first});
      labels.erase(labels.begin() + d--);
    }
  }

  void keep_only(const Labels& wanted) {
    Dims dims;
    Labels kept;
    for (int64_t d = 0; d < length(labels); ++d) has(wanted, labels[d]) ? kept.push_back(labels[d]) : dims.push_back(d);
    if (!dims.empty()) tensor = sum(tensor, dims);
    labels = kept;
  }
};

Term contract(Term a, Term b, const Labels& wanted) {
  a.keep_only(concatenated(wanted, b.labels));
  b.keep_only(concatenated(wanted, a.labels));
  const DType dtype = promote_types(a.tensor.dtype(), b.tensor.dtype());
  Labels batch;
  Labels rows;
  Labels inner;
  Labels columns;
  for (const int64_t label : a.labels)
    (!has(b.labels, label) ? rows : has(wanted, label) ? batch : inner).push_back(label);
  std::copy_if(b.labels.begin(), b.labels.end(), std::back_inserter(columns),
               [&](int64_t label) { return !has(a.labels, label); });
  const Labels labels = concatenated(concatenated(batch, rows), columns);
  Shape shape;
  for (const int64_t label : labels) shape.push_back((has(a.labels, label) ? a : b).size_of(label));
  const Tensor left = cast(a.grouped({batch, rows, inner}), dtype);
  const Tensor right = cast(b.grouped({batch, inner, columns}), dtype);
  return {reshape(inner.empty() ? left * right : matmul(left, right), shape), labels};
}

struct Contraction {
  std::vector<Term> terms;
  Labels output;

  // How many terms have more than one element along the label.
  int64_t spread(int64_t label) const {
    return std::count_if(terms.begin(), terms.end(),
                         [&](const Term& term) { return has(term.labels, label) && term.size_of(label) != 1; });
  }
};

// Contracts from left to right. A dim of size 1 broadcasts against the others with its label.
Tensor evaluate(Contraction contraction) {
  std::vector<Term>& terms = contraction.terms;
  const Labels& output = contraction.output;
  Tensors operands;
  std::map<int64_t, int64_t> sizes;
  for (Term& term : terms) {
    operands.push_back(term.tensor);
    term.take_diagonals();
    for (const int64_t label : term.labels) {
      int64_t& size = sizes.try_emplace(label, 1).first->second;
      if (size != 1 && term.size_of(label) != 1 && term.size_of(label) != size) {
        fail(Fault::shape, "operand ", length(operands), " has shape ", operands.back().shape(), ", but its size ",
             term.size_of(label), " must match an earlier size ", size, ".");
      }
      if (size == 1) size = term.size_of(label);
    }
  }
  const DType dtype = result_type(operands);
  for (Term& term : terms) {
    Shape shape;
    for (const int64_t label : term.labels) shape.push_back(sizes[label]);
    // One operand may give a view, as in PyTorch.
    term.tensor =
        broadcast_to(terms.size() == 1 ? settle(term.tensor, dtype) : widened(settle(term.tensor, dtype)), shape);
  }
  Term result = terms.front();
  for (size_t i = 1; i < terms.size(); ++i) {
    Labels wanted = output;
    for (size_t later = i + 1; later < terms.size(); ++later) wanted = concatenated(wanted, terms[later].labels);
    result = contract(result, terms[i], wanted);
  }
  result.keep_only(output);
  Dims order;
  for (const int64_t label : output) order.push_back(result.dim_of(label));
  Tensor arranged = permute(result.tensor, order);
  if (terms.size() == 1) return arranged;
  return cast(arranged.is_contiguous() ? arranged : clone(arranged), dtype);
}

// `rank` is the operand's, and `covered` is how many dims "..." stands for in the output.
Labels read_subscripts(std::string_view subscripts, std::optional<int64_t> rank, int64_t covered) {
  const size_t dots = subscripts.find("...");
  const int64_t letters = length(subscripts) - (dots == std::string_view::npos ? 0 : 3);
  if (rank && (dots == std::string_view::npos ? letters != *rank : letters > *rank)) {
    fail(Fault::shape, "the subscripts \"", subscripts, "\" do not fit an operand of ", counted(*rank, "dimension"),
         ".");
  }
  Labels labels;
  for (size_t i = 0; i < subscripts.size(); ++i) {
    const char c = subscripts[i];
    if (i == dots) {
      for (int64_t d = rank ? *rank - letters : covered; d > 0; --d) labels.push_back(-d);
      i += 2;
    } else if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) {
      labels.push_back(c);
    } else {
      fail(Fault::argument, "the subscripts \"", subscripts,
           "\" may hold only the letters a to z and A to Z, and one \"...\".");
    }
  }
  return labels;
}

Contraction read_equation(std::string equation, const Tensors& operands) {
  equation.erase(std::remove(equation.begin(), equation.end(), ' '), equation.end());
  const size_t arrow = equation.find("->");
  std::string_view rest = std::string_view(equation).substr(0, arrow);
  const int64_t listed = std::count(rest.begin(), rest.end(), ',') + 1;
  if (listed != length(operands))
    fail(Fault::argument, "the equation has ", counted(listed, "operand"), ", and got ",
         counted(length(operands), "tensor"), ".");
  std::vector<Term> terms;
  std::map<int64_t, int64_t> uses;
  for (const Tensor& operand : operands) {
    const std::string_view subscripts = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(rest.size(), subscripts.size() + 1));
    terms.push_back({operand, read_subscripts(subscripts, operand.rank(), 0)});
    for (const int64_t label : terms.back().labels) ++uses[label];
  }
  Labels output;
  if (arrow == std::string::npos) {
    for (const auto& [label, count] : uses) {
      if (label < 0 || count == 1) output.push_back(label);
    }
  } else {
    output = read_subscripts(std::string_view(equation).substr(arrow + 2), std::nullopt,
                             uses.empty() ? 0 : std::max<int64_t>(0, -uses.begin()->first));
  }
  for (const int64_t label : output) {
    if (uses.count(label) == 0 || std::count(output.begin(), output.end(), label) > 1) {
      fail(Fault::argument, "the output subscript ", std::string(1, static_cast<char>(label)),
           " is repeated, or is in no operand.");
    }
  }
  return {std::move(terms), output};
}

Tensor einsum(const std::string& equation, const Tensors& operands) {
  return evaluate(read_equation(equation, operands));
}

Contraction pair_dims(const Operand& a, const Operand& b, const Dims& of_a, const Dims& of_b) {
  if (of_a.size() != of_b.size() || length(of_a) > std::min(a.rank(), b.rank())) {
    fail(Fault::shape, "cannot pair dims ", of_a, " of the shape ", a.shape(), " with dims ", of_b, " of the shape ",
         b.shape(), ".");
  }
  const Dims left = wrap_dims(of_a, a.rank());
  const Dims right = wrap_dims(of_b, b.rank());
  Labels output;
  Labels second;
  for (int64_t d = 0; d < a.rank(); ++d) {
    if (!has(left, d)) output.push_back(d);
  }
  for (int64_t d = 0; d < b.rank(); ++d) {
    second.push_back(has(right, d) ? left[std::find(right.begin(), right.end(), d) - right.begin()] : a.rank() + d);
    if (!has(right, d)) output.push_back(second.back());
  }
  return {{{a, all_dims(a.rank())}, {b, second}}, output};
}

Contraction read_dims(const Operand& a, const Operand& b, const Argument& dims) {
  if (const auto* list = dims.value().get<List>()) {
    if (list->items.size() != 2) dims.reject("a count, or a list of the dims of `a` and those of `b`");
    return pair_dims(a, b, dims.item(list->items[0]).as<Dims>(), dims.item(list->items[1]).as<Dims>());
  }
  const auto count = dims.as<int64_t>();
  if (count < 0 || count > std::min(a.rank(), b.rank())) dims.reject(text("from 0 to ", std::min(a.rank(), b.rank())));
  const Dims all = all_dims(a.rank());
  return pair_dims(a, b, {all.end() - count, all.end()}, all_dims(count));
}

Tensor tensordot(const Operand& a, const Operand& b, const Argument& dims) {
  shared_dtype({a, b});
  return evaluate(read_dims(a, b, dims));
}

Tensor inner(const Operand& a, const Operand& b) {
  if (a.rank() == 0 || b.rank() == 0) return a * b;
  if (a.size(-1) != b.size(-1))
    fail(Fault::shape, "the shapes ", a.shape(), " and ", b.shape(), " differ in their last size.");
  shared_dtype({a, b});
  return evaluate(pair_dims(a, b, {-1}, {-1}));
}

// Autocast narrows those calls of these three that PyTorch computes as matrix products.
Traits einsum_traits(const Arguments& arguments) {
  const Contraction all = read_equation(Argument(arguments, 0).as<std::string>(), Argument(arguments, 1).as<Tensors>());
  const auto is_summed = [&](int64_t label) { return !has(all.output, label) && all.spread(label) > 1; };
  const auto has_sum = [&](const Term& term) { return std::any_of(term.labels.begin(), term.labels.end(), is_summed); };
  return only_if(std::any_of(all.terms.begin(), all.terms.end(), has_sum), kAutocastNarrow);
}

Traits tensordot_traits(const Arguments& arguments) {
  const auto a = Argument(arguments, 0).as<Operand>();
  const Contraction all = read_dims(a, Argument(arguments, 1).as<Operand>(), Argument(arguments, 2));
  const auto is_long = [&](int64_t label) { return all.spread(label) > 0; };
  return only_if(std::any_of(all.output.begin(), all.output.end(), is_long), kAutocastNarrow);
}

Traits inner_traits(const Arguments& arguments) {
  const auto a = Argument(arguments, 0).as<Operand>();
  const auto b = Argument(arguments, 1).as<Operand>();
  return only_if(a.rank() > 0 && b.rank() > 0 && (a.numel() != a.size(-1) || b.numel() != b.size(-1)), kAutocastNarrow);
}

const Family kEinsum{
    {"einsum(equation, *operands)", einsum, kFunction | kComplex, einsum_traits},
    {"tensordot(a, b, dims = 2)", tensordot, kFunction | kPolicyNarrow | kComplex, tensordot_traits},
    {"inner(input, other)", inner, kPolicyNarrow | kComplex, inner_traits},
};

}  // namespace
}  // namespace qt::ops
