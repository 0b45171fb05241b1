// Tests of the core with no R, for platforms where R cannot be run. Each runs at every CPU level, on 1 and 2 threads.
#include <cstdio>

#include "api/call.h"
#include "autograd/engine.h"
#include "cpu/quad_product/quad_product.h"
#include "cpu/simd/simd.h"
#include "io/tensor_bytes.h"
#include "linalg/schur/qr_iteration.h"
#include "number/decimal.h"
#include "number/math.h"
#include "number/rounding.h"
#include "ops/linalg/linalg.h"
#include "runtime/threads.h"

namespace {

using namespace qt;
using namespace qt::ops;
using cpu::Matrix;

// The compiler's own binary128.
#ifdef __x86_64__
using Reference = __float128;
#else
using Reference = long double;
#endif

// digest.py draws the same numbers.
class Draws {
 public:
  uint64_t word() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return state_ ^ state_ >> 29;
  }

  Quad quad(uint64_t spread, uint64_t lowest = Quad::kBias) {
    const uint64_t high = word() & 0x8000ffffffffffff;
    const uint64_t low = word();
    return Quad::from_bits(join_words(high | (lowest + word() % spread) << 48, low));
  }

  Tensor quads(const Shape& shape, uint64_t spread, uint64_t lowest = Quad::kBias) {
    Tensor x = Tensor::uninitialized(shape, DType::float128);
    std::generate_n(x.write<Quad>(), x.numel(), [&] { return quad(spread, lowest); });
    return x;
  }

 private:
  uint64_t state_ = 1;
};

Value run(std::string_view name, std::vector<Value> values) {
  const Declaration& op = *find_declaration(name);
  Arguments arguments{std::move(values), {}};
  for (size_t i = 0; i < arguments.values.size(); ++i) arguments.names.push_back(op.parameters()[i].name);
  return call(op, arguments);
}

Tensor part(const Value& value, int index = 0) {
  return *(value.get<List>() != nullptr ? value.get<List>()->items[index] : value).get<Tensor>();
}

bool is_close(In actual, In expected, Quad tolerance) {
  const Tensor exact = cast(expected, DType::float128);
  return (amax(abs(cast(actual, DType::float128) - exact), {}, false) / amax(abs(exact), {}, false))
             .item()
             .to<Quad>() <= tolerance;
}

struct Precision {
  DType dtype;
  double epsilon;
};
constexpr Precision kPrecisions[] = {{DType::float32, 0x1p-23}, {DType::float64, 0x1p-52}, {DType::float128, 0x1p-112}};

bool arithmetic_has_the_compilers_bits() {
  Draws draws;
  bool same = true;
  // Near 1, near underflow, and over all exponents.
  for (const auto& [spread, lowest] : {std::pair(4, Quad::kBias), {120, 0}, {0x7fff, 0}}) {
    const Tensor a = draws.quads({2000}, spread, lowest);
    const Tensor b = draws.quads({2000}, spread, lowest);
    const Tensors results{a + b, a - b, a * b, a / b};
    for (int64_t i = 0; i < a.numel(); ++i) {
      const auto x = bit_cast<Reference>(a.read<Quad>()[i]);
      const auto y = bit_cast<Reference>(b.read<Quad>()[i]);
      const Reference expected[] = {x + y, x - y, x * y, x / y};
      for (int k = 0; k < 4; ++k) same = same && results[k].read<Quad>()[i].bits() == bit_cast<Uint128>(expected[k]);
    }
  }
  return same;
}

bool quad_products_have_the_exact_bits() {
  constexpr uint64_t expected = 0x5d7077f8a821ab17;  // From digest.py.
  using Route = cpu::ProductRoute;
  bool same = true;
  for (const Route route : {Route::automatic, Route::exact, Route::window, Route::residues}) {
    Draws draws;
    uint64_t digest = 0;
    for (const uint64_t spread : {1, 40, 900}) {
      const Tensor a = draws.quads({41, 300}, spread);
      const Tensor b = draws.quads({53, 300}, spread);
      std::vector<Quad> c(41 * 53);
      cpu::quad_product(Matrix<Quad>::row_major(c.data(), 41, 53),
                        Matrix<const Quad>::row_major(a.read<Quad>(), 41, 300),
                        Matrix<const Quad>::row_major(b.read<Quad>(), 53, 300).transposed(), route);
      for (const Quad x : c) digest = (digest * 1000003 + high_word(x.bits())) * 1000003 + low_word(x.bits());
    }
    same = same && digest == expected;
  }
  return same;
}

bool functions_give_known_constants() {
  const std::pair<Quad, const char*> known[] = {
      {math::exp(Quad(1)), "2.7182818284590452353602874713526624978"},
      {math::log(Quad(2)), "0.69314718055994530941723212145817656808"},
      {math::sqrt(Quad(2)), "1.4142135623730950488016887242096980786"},
      {math::sin(Quad(1)), "0.84147098480789650665250232163029899962"},
      {math::atan(Quad(1)), "0.78539816339744830961566084581987572105"},
      {math::erf(Quad(1)), "0.84270079294971486934122063508260925930"},
      {math::tgamma(Quad(0.5)), "1.7724538509055160272981674833411451828"},
  };
  return std::all_of(std::begin(known), std::end(known), [](const auto& each) {
    return math::abs(each.first / *parse_number(each.second) - 1) <= 0x1p-111;
  });
}

// Each result follows from the function's series, whose first terms make a midpoint.
bool hard_cases_reach_the_second_pass() {
  const Quad one = 1;
  const Quad odd = one * 0x1p38 - 1;
  const std::tuple<const char*, std::vector<Quad>, Quad> cases[] = {
      {"exp", {0x1p-113}, one + 0x1p-112},
      {"exp", {-0x1p-114}, 1},
      {"log", {one + 6 * 0x1p-112}, one * 6 * 0x1p-112 - 0x1p-220},
      {"sqrt", {one + 0x1p-112}, 1},
      {"cosh", {0x1p-56}, one + 0x1p-112},
      {"sin", {21 * 0x1p-54}, one * 21 * 0x1p-54 - 1543 * 0x1p-162},
      {"pow", {odd, 3}, odd * odd * odd},
      {"atan2", {Quad::from_bits(3), 2}, Quad::from_bits(1)}};
  return std::all_of(std::begin(cases), std::end(cases), [](const auto& each) {
    const auto& [name, arguments, expected] = each;
    constexpr int64_t copies = 11;
    std::vector<Value> tensors;
    for (const Quad x : arguments) {
      const Tensor repeated = Tensor::uninitialized({copies}, DType::float128);
      std::fill_n(repeated.write<Quad>(), copies, x);
      tensors.emplace_back(repeated);
    }
    const int64_t before = math::second_passes();
    const Tensor result = part(run(name, tensors));
    return math::second_passes() - before == copies &&
           std::count(result.read<Quad>(), result.read<Quad>() + copies, expected) == copies;
  });
}

// The two first passes share only their tables. Nearly all arguments need no other.
bool vector_functions_have_the_bits_of_single_ones() {
  const std::pair<const char*, Quad (*)(Quad)> functions[] = {
      {"sqrt", math::sqrt}, {"exp", math::exp},   {"log", math::log},   {"sin", math::sin},    {"tan", math::tan},
      {"asin", math::asin}, {"atan", math::atan}, {"tanh", math::tanh}, {"asinh", math::asinh}};
  const Tensor x = Draws().quads({5000}, 24, Quad::kBias - 12);
  const int64_t before = math::second_passes();
  bool same = true;
  for (const auto& [name, single] : functions) {
    const Tensor y = part(run(name, {x}));
    for (int64_t i = 0; i < x.numel(); ++i) same = same && y.read<Quad>()[i].bits() == single(x.read<Quad>()[i]).bits();
  }
  return same && math::second_passes() - before < 100;
}

bool text_and_bytes_keep_every_bit() {
  const Tensor x = Draws().quads({200}, 0x7fff, 0);
  std::vector<std::byte> bytes(io::stored_size(x));
  io::store_tensor(x, bytes.data());
  const Tensor back = io::load_tensor(bytes.data(), length(bytes));
  return std::equal(x.read<Quad>(), x.read<Quad>() + x.numel(), back.read<Quad>(),
                    [](Quad a, Quad b) { return parse_number(shortest_text(a)) == b; });
}

bool vector_loops_agree_with_quad() {
  bool close = true;
  for (const auto& [dtype, epsilon] :
       {kPrecisions[0], kPrecisions[1], {DType::float16, 0x1p-10}, {DType::bfloat16, 0x1p-7}}) {
    const Tensor x = cast(Draws().quads({7, 131}, 3, Quad::kBias - 2), dtype);
    const Tensor exact = cast(x, DType::float128);
    for (const char* name : {"exp", "tanh", "sigmoid"})
      close = close && is_close(part(run(name, {x})), part(run(name, {exact})), 2 * epsilon);
    close = close && is_close(softmax(x, 1), softmax(exact, 1), 4 * epsilon) &&
            is_close(sum(abs(x)), sum(abs(exact)), 4 * epsilon);
  }
  return close;
}

bool products_of_small_integers_are_exact() {
  bool exact = true;
  for (const auto& [rows, depth, columns] : {std::tuple(1, 300, 70), {37, 530, 5}, {130, 70, 301}}) {
    const Tensor a = floor(Draws().quads({rows, depth}, 5));
    const Tensor b = mT(floor(Draws().quads({columns, depth}, 4)));
    const Tensor expected = matmul(a, b);
    for (const DType dtype : {DType::float32, DType::float64, DType::int64})
      exact = exact && is_close(matmul(cast(a, dtype), cast(b, dtype)), expected, 0);
  }
  return exact;
}

bool factors_rebuild_their_input() {
  constexpr int64_t n = 70;
  bool close = true;
  for (const auto& [dtype, epsilon] : kPrecisions) {
    const Tensor a = cast(Draws().quads({n, n}, 1), dtype);
    const Tensor positive = matmul(a, mT(a)) + eye(n, {}, dtype) * n;
    const Tensor lower = part(run("linalg.cholesky", {positive, false}));
    const Value qr = run("linalg.qr", {a, std::string("reduced")});
    const Value eigh = run("linalg.eigh", {positive, std::string("L")});
    const Value svd = run("linalg.svd", {a, false, {}});
    const std::pair<Tensor, Tensor> rebuilt[] = {
        {matmul(lower, mT(lower)), positive},
        {matmul(positive, part(run("linalg.inv", {positive}))), eye(n, {}, dtype)},
        {matmul(part(qr), part(qr, 1)), a},
        {matmul(part(eigh, 1) * part(eigh), mT(part(eigh, 1))), positive},
        {matmul(part(svd) * part(svd, 1), part(svd, 2)), a}};
    for (const auto& [actual, expected] : rebuilt) close = close && is_close(actual, expected, n * epsilon);
  }
  return close;
}

bool gradients_match_a_closed_form() {
  const Tensor x = Draws().quads({50000}, 2);
  autograd::set_requires_grad(x, true);
  const Tensor gradient = autograd::gradients({{sum(x * x * x)}, {Tensor::scalar(Scalar(1), x.dtype())}}, {x})[0];
  return is_close(gradient, x * x * 3, 0x1p-110);
}

// No finite matrix is known to defeat the iteration, and the ops refuse all others before it starts.
bool a_qr_iteration_that_cannot_converge_ends_in_an_error() {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  double entries[] = {1, 2, 3, nan, 5, 6, 0, nan, 9};
  try {
    linalg::iterate_to_schur(Matrix<double>::row_major(entries, 3, 3), Matrix<double>::row_major(nullptr, 0, 3));
  } catch (const Error& error) {
    return fault_name(error.fault()) == "convergence";
  }
  return false;
}

bool an_error_on_a_worker_reaches_the_caller() {
  try {
    parallel_each(1000, 1, [](int64_t i) {
      if (i > 500) fail(Fault::value, "too far.");
    });
  } catch (const Error& error) {
    return error.fault() == Fault::value;
  }
  return false;
}

}  // namespace

int main() {
  const std::pair<const char*, bool (*)()> tests[] = {
      {"arithmetic has the compiler's bits", arithmetic_has_the_compilers_bits},
      {"quad products have the exact bits", quad_products_have_the_exact_bits},
      {"functions give known constants", functions_give_known_constants},
      {"hard cases reach the second pass", hard_cases_reach_the_second_pass},
      {"vector functions have the bits of single ones", vector_functions_have_the_bits_of_single_ones},
      {"text and bytes keep every bit", text_and_bytes_keep_every_bit},
      {"vector loops agree with quad", vector_loops_agree_with_quad},
      {"products of small integers are exact", products_of_small_integers_are_exact},
      {"factors rebuild their input", factors_rebuild_their_input},
      {"gradients match a closed form", gradients_match_a_closed_form},
      {"a QR iteration that cannot converge ends in an error", a_qr_iteration_that_cannot_converge_ends_in_an_error},
      {"an error on a worker reaches the caller", an_error_on_a_worker_reaches_the_caller}};
  int passed = 0;
  int failed = 0;
  for (const std::string& level : cpu::cpu_levels()) {
    cpu::set_cpu_level(level);
    std::printf("CPU level: %s\n", level.c_str());
    for (const int threads : {1, 2}) {
      set_thread_count(threads);
      for (const auto& [name, test] : tests) {
        const bool holds = test();
        ++(holds ? passed : failed);
        if (!holds) std::printf("Failed, with threads = %d: %s\n", threads, name);
      }
    }
  }
  stop_threads();
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed == 0 ? 0 : 1;
}
