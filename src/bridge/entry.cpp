#include "bridge/entry.h"

#include <algorithm>
#include <new>
#include <optional>

#include "api/call.h"
#include "bridge/callback.h"
#include "bridge/handle.h"
#include "bridge/pressure.h"
#include "bridge/progress_line.h"
#include "bridge/tracing.h"
#include "bridge/values.h"
#include "runtime/collector.h"
#include "runtime/random.h"
#include "runtime/threads.h"
#include "tensor/context.h"

namespace qt::bridge {
namespace {

void poll_r() {
  Rcpp::unwindProtect([] {
    R_CheckUserInterrupt();
    return R_NilValue;
  });
  ProgressLine::refresh();
}

uint64_t seed_from_r() {
  uint64_t seed = 0;
  Rcpp::unwindProtect([&] {
    GetRNGstate();
    for (int half = 0; half < 2; ++half) seed = seed << 32 | static_cast<uint32_t>(unif_rand() * 0x1p32);
    PutRNGstate();
    return R_NilValue;
  });
  return seed;
}

// Each call hands its emptied vectors to the next. So the op that restores a mode, after work that ran out of memory,
// allocates nothing.
struct ReusedArguments : ops::Arguments {
  ReusedArguments() : Arguments(std::move(spare)) {}
  ~ReusedArguments() {
    values.clear();
    names.clear();
    spare = std::move(*this);
  }
  static inline Arguments spare;
};

SEXP run(const ops::Declaration& op, SEXP given) {
  relieve_memory_pressure();
  const Operation operation;
  // A hook runs inside another op, whose device is not its own.
  const ScopedValue<Device> placing(context().device, Device());
  // Wiping the line may allocate, so it comes before the result has an R form.
  std::optional<ProgressLine> progress_line(std::in_place, op.original_name());
  forget_stored_bytes();
  ReusedArguments arguments;
  for (SEXP cell = given; cell != R_NilValue; cell = CDR(cell)) {
    arguments.names.emplace_back(TAG(cell) == R_NilValue ? "" : CHAR(PRINTNAME(TAG(cell))));
    // The default of a required formal is this symbol.
    static SEXP required = Rf_install("required");
    if (CAR(cell) == required) fail(Fault::argument, "the argument `", arguments.names.back(), "` is missing.");
    arguments.values.push_back(from_r(CAR(cell)));
  }
  // An op that returns its first argument returns the same R object.
  const Tensor self = Rf_inherits(CAR(given), "quadtorch_tensor") ? unwrap_tensor(CAR(given)) : Tensor();
  const ops::Value result = ops::call(op, arguments);
  progress_line.reset();
  forget_stored_bytes();
  if (self.defined()) refresh_truth(CAR(given));
  const auto* tensor = result.get<Tensor>();
  SEXP object = tensor != nullptr && tensor->is(self) ? CAR(given) : to_r(result);
  if (is_tracing()) trace_op(op, arguments, given, object);
  return object;
}

void signal(const char* function, std::string_view name, std::string_view kind, std::string_view message) {
  call_r(function, {Protected(utf8_string(kind)), Protected(utf8_string(message)), Protected(utf8_string(name))});
}

// Conditions are raised only after the op's C++ frames are gone.
SEXP run_and_signal(std::string_view name, SEXP given) {
  // An op may run inside another, by way of a hook or a trace, and must not give that one's warnings as its own.
  const std::vector<Warning> outer = take_warnings();
  std::optional<Error> failure;
  SEXP result = nullptr;
  const ops::Declaration* op = ops::find_declaration(name);
  if (op == nullptr) {
    // Functions saved by the first release say "linalg$solve" for "linalg.solve".
    std::string dotted(name);
    std::replace(dotted.begin(), dotted.end(), '$', '.');
    op = ops::find_declaration(dotted);
  }
  if (op != nullptr) name = op->original_name();
  try {
    if (op == nullptr) fail(Fault::unsupported, "there is no such operation.");
    result = run(*op, given);
  } catch (...) {
    failure = caught_error();
    if (!failure) {
      take_warnings();
      throw;
    }
  }
  const std::vector<Warning> warnings = take_warnings();
  for (const Warning& waiting : outer) warn(waiting.kind, waiting.message);
  if (failure) signal("abort_op", name, fault_name(failure->fault()), failure->what());
  const Protected kept(result);
  for (const Warning& warning : warnings) signal("warn_op", name, warning.kind, warning.message);
  return result;
}

}  // namespace

std::optional<Error> caught_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(Fault::memory, "ran out of memory.");
  } catch (const std::length_error&) {
    return Error(Fault::memory, "the result is too large for any memory.");
  } catch (...) {
    return std::nullopt;
  }
}

SEXP call_op(SEXP call) {
  BEGIN_RCPP
  if (TYPEOF(CADR(call)) != STRSXP || Rf_length(CADR(call)) != 1) Rcpp::stop("The first argument must name an op.");
  return run_and_signal(CHAR(STRING_ELT(CADR(call), 0)), CDDR(call));
  END_RCPP
}

void connect_core() {
  set_interrupt_poll(poll_r);
  set_collector(collect_everything);
  set_seed_source(seed_from_r);
}

}  // namespace qt::bridge
