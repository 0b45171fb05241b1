# Base R is the oracle for quadruple vectors and in_quad(), on values that a double holds exactly.

# The value as plain doubles, with the words of its warnings and its error.
outcome_of <- function(code) {
  warnings <- list()
  value <- withCallingHandlers(
    tryCatch(list(value = doubled(code)), error = function(condition) list(error = conditionMessage(condition))),
    warning = function(condition) {
      warnings[[length(warnings) + 1]] <<- conditionMessage(condition)
      invokeRestart("muffleWarning")
    }
  )
  c(value, list(warnings = warnings))
}

# The calls, as text, whose outcome in quad is not R's own. Each double among the values is given as quads.
differences_in_quad <- function(calls, values, run = function(call, env) eval(call("in_quad", call), env)) {
  plain <- list2env(values, parent = globalenv())
  quads <- list2env(
    lapply(values, function(x) if (is.double(x) || is.complex(x)) quadruple(x) else x),
    parent = topenv()
  )
  differs <- function(call) !identical(outcome_of(eval(call, new.env(parent = plain))), outcome_of(run(call, quads)))
  vapply(Filter(differs, as.list(calls)), deparse1, "")
}

named_in_double <- function(code) {
  tryCatch(code, quadtorch_warning_in_double = function(condition) condition$functions)
}

oracle_values <- list(
  s = 2.5,
  zero = 0,
  v = c(1.5, -2, 0.25, 4),
  w = c(0.5, 8),
  odd = c(3, 1.5, 3),
  named = c(a = 0.5, b = -1, c = 2, d = 0.5),
  special = c(NA, Inf, -Inf, 0),
  nan = c(NaN, 1, NaN, 0.5),
  none = double(),
  m = matrix(c(1, -0.5, 2, 4), 2),
  labelled = matrix(c(0.5, 2, 8, -4, 1, 2), 2, dimnames = list(c("a", "b"), c("x", "y", "z"))),
  cube = array(1:8 / 2, c(2, 2, 2)),
  long = rep(c(0.5, 2, -4, 1), 20),
  i = c(2L, NA, -1L, 4L),
  l = c(TRUE, FALSE, NA, TRUE),
  text = c("a", "b"),
  items = list(1, "a"),
  nothing = NULL
)

# Each template, with `.a` and `.b` replaced by the names of values.
filled_in <- function(templates, count, names = base::names(oracle_values)) {
  fill <- function(template) {
    lapply(seq_len(count), function(each) {
      do.call(substitute, list(template, lapply(c(.a = sample(names, 1), .b = sample(names, 1)), as.name)))
    })
  }
  unique(do.call(c, lapply(templates, fill)))
}
