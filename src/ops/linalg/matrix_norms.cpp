// The norms of torch$linalg, and condition numbers.
#include "ops/linalg/factors.h"

namespace qt::ops {
namespace {

// The order of a norm of singular values, or of sums of magnitudes.
struct Order {
  enum class Kind { frobenius, nuclear, spectral, column_sums, row_sums };
  Kind kind;
  bool largest = true;
};

Order order_of(const Argument& given) {
  using Kind = Order::Kind;
  if (given.value().get<Strings>() != nullptr) {
    if (given.as<std::string>() == "fro") return {Kind::frobenius};
    if (given.as<std::string>() == "nuc") return {Kind::nuclear};
  } else {
    const Quad order = given.as<Scalar>().value();
    if (math::abs(order) == 1) return {Kind::column_sums, order > 0};
    if (math::abs(order) == 2) return {Kind::spectral, order > 0};
    if (order.is_inf()) return {Kind::row_sums, order > 0};
  }
  given.reject(R"("fro", "nuc", 1, -1, 2, -2, Inf or -Inf)");
}

// Over the last two dims.
Tensor norm_of(const Tensor& a, Order order) {
  using Kind = Order::Kind;
  if (order.kind == Kind::frobenius) return vector_norm(a, 2, {a.rank() - 2, a.rank() - 1}, false);
  if (order.kind == Kind::nuclear) return sum(singular_values(a), Dims{-1});
  const Tensor sizes =
      order.kind == Kind::spectral ? singular_values(a) : sum(abs(a), Dims{order.kind == Kind::row_sums ? -1 : -2});
  return vector_norm(sizes, Quad::infinity(!order.largest), {sizes.rank() - 1}, false);
}

Tensor linalg_vector_norm(const Tensor& x, const Scalar& order, const std::optional<Dims>& dim, bool keepdim,
                          std::optional<DType> dtype) {
  return vector_norm(in_dtype(x, dtype), order.value(), reduced_dims(x, dim), keepdim);
}

Tensor linalg_matrix_norm(const Tensor& a, const Argument& order, const Dims& dim, bool keepdim,
                          std::optional<DType> dtype) {
  return matrix_norm(in_dtype(a, dtype), order, dim, keepdim);
}

Tensor linalg_norm(const Tensor& a, const Argument& order, const std::optional<Dims>& dim, bool keepdim,
                   std::optional<DType> dtype) {
  if (order.value().is_none()) return linalg_vector_norm(a, 2, dim, keepdim, dtype);
  const Dims dims = dim.value_or(all_dims(a.rank()));
  if (dims.size() == 1 && order.value().get<Strings>() == nullptr)
    return linalg_vector_norm(a, order.as<Scalar>(), dims, keepdim, dtype);
  return linalg_matrix_norm(a, order, dims, keepdim, dtype);
}

Tensor cond(const Tensor& given, const Argument& p) {
  require_matrix(given);
  // Scale does not change the answer, but could make a norm or the inverse overflow.
  const Tensor power = leading_power(given, {-2, -1});
  const Tensor a = given / where(lt(power, 1), power, range_scale(given, {-2, -1}));
  const Order order = p.value().is_none() ? Order{Order::Kind::spectral} : order_of(p);
  if (order.kind != Order::Kind::spectral) require_square(a);
  if (a.numel() == 0) return zeros(batch_shape(a), real_dtype(a.dtype()));
  if (order.kind == Order::Kind::spectral) {
    const Tensor values = singular_values(a);
    const Tensor largest = select(values, -1, 0);
    const Tensor smallest = select(values, -1, -1);
    return order.largest ? largest / smallest : smallest / largest;
  }
  const Tensor singular = eq(Factors(a).determinants().fractions, 0);
  const Tensor regular = where(per_matrix(singular), eye(a.size(-1), {}, a.dtype()), a);
  return where(singular, Quad::infinity(), norm_of(regular, order) * norm_of(inverse(regular), order));
}

// Autocast widens the norms that need singular values.
Traits norm_traits(const Arguments& arguments) {
  const Value& order = arguments.values[1];
  if (order.get<Strings>() != nullptr) return only_if(Argument(arguments, 1).as<std::string>() == "nuc", kAutocastWide);
  const auto* number = order.get<Scalar>();
  if (number == nullptr || (number->value() != 2 && number->value() != -2)) return 0;
  const auto dims = Argument(arguments, 2).as<std::optional<Dims>>();
  return only_if((dims ? length(*dims) : Argument(arguments, 0).as<Operand>().rank()) == 2, kAutocastWide);
}

const Family kMatrixNorms{
    {"linalg.vector_norm(x, ord = 2.0, dim = none, keepdim = false, dtype = none)", linalg_vector_norm, kComplex},
    {"linalg.matrix_norm(A, ord = 'fro', dim = [-2, -1], keepdim = false, dtype = none)", linalg_matrix_norm, kComplex,
     norm_traits},
    {"linalg.norm(A, ord = none, dim = none, keepdim = false, dtype = none)", linalg_norm, kComplex, norm_traits},
    {"linalg.cond(A, p = none)", cond, kAutocastWide | kComplex},
};

}  // namespace

Tensor matrix_norm(const Tensor& input, const Argument& order, const Dims& dims, bool keepdim) {
  require_inexact(input.dtype());
  const Order kind = order_of(order);
  if (input.rank() < 2 || dims.size() != 2) {
    fail(Fault::shape, "a matrix norm needs two dims, and got ", length(dims), " of the shape ", input.shape(), ".");
  }
  const Dims wrapped = wrap_dims(dims, input.rank());
  const Tensor norms = cast(norm_of(widened(movedim(input, wrapped, {-2, -1})), kind), real_dtype(input.dtype()));
  Shape kept = input.shape();
  kept[wrapped[0]] = kept[wrapped[1]] = 1;
  return keepdim ? reshape(norms, kept) : norms;
}

}  // namespace qt::ops
