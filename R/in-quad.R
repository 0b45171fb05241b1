#' Run ordinary R code with 34 digits
#'
#' `in_quad()` evaluates code as [local()] does, but computes every double as a [quadruple]. The code needs no change.
#' It follows calls into each function that is written in R: yours, base R's and any package's. `in_double()` steps out
#' again, for a part that should run as it usually does.
#'
#' * Integers stay integers, and random draws are the same doubles as outside.
#' * `pi` has 34 digits, and `.Machine` describes binary128. A typed `0.1` is a tenth: see [quadruple()].
#' * Values have no class of ours inside, so `class()` and dispatch are as for a double. They get it on the way out,
#'   also in lists and data frames. A `Date`, `ts` or `table` keeps its own class.
#' * R's [distributions][quadruple-distributions], [models and tests][quadruple-models] and [solvers][quadruple-solvers]
#'   compute in quad. The default tolerances of base and stats shrink to `tol^(113/53)`, and their limits on iterations
#'   grow to match. Once some step has stayed in double, [all.equal()] goes back to its usual tolerance.
#' * So do [complex numbers][quadruple-complex], with `eigen()`, `polyroot()` and `fft()`.
#' * A function that is returned goes on computing in quad.
#'
#' @section Limits:
#' * Compiled code cannot be followed. It still runs, in double, and one warning at the end names the functions. That
#'   holds for other packages' compiled code, and for the workers of a cluster. It also holds for
#'   the S4 methods of operators, those that call another method, and `initialize`. Plotting, printing, timing and
#'   random draws give no warning.
#' * Code that gets round R's usual lookup, as `.Primitive("sqrt")(2)` does, computes in double with no warning.
#' * A constant that someone typed with 16 digits has only those.
#' * More digits do not cure the error of a method, such as that of a finite difference or a truncated series.
#' * Each operation takes microseconds, so a loop over single numbers is far slower than in plain R.
#' * `x[i] <- v` takes constant time, but `record$x[i] <- v` copies `x`, as does `<<-` on a vector from outside. Adding
#'   an item to a list copies the list.
#' * Write `if (x != 0)`, not `if (x)`, which reads a number as a double and so gives the warning.
#' @param expr The code.
#' @param strict If `TRUE`, it is an error for any part to compute in double.
#' @return The value of `expr`. The warning has class `quadtorch_warning_in_double`, and the error
#'   `quadtorch_error_in_double`. Both list the names in `$functions`.
#' @seealso [check_digits()], which compares the result with that in double.
#' @examples
#' f <- function(x) (1 - cos(x)) / x^2
#' f(1e-8)
#' in_quad(f(1e-8))
#' in_quad(sum(1 / factorial(0:40)) - in_double(exp(1)))
#' @export
in_quad <- function(expr, strict = FALSE) {
  check_flag(strict)
  result <- run_in_quad(substitute(expr), parent.frame())
  warn_of_double(result$in_double, strict)
  value <- if (is.function(result$value) && !flag("inside")) staying_in_quad(result$value) else result$value
  if (result$visible) value else invisible(value)
}

#' @rdname in_quad
#' @export
in_double <- function(expr) {
  code <- substitute(expr)
  env <- new.env(parent = double_scope(all.names(code), parent.frame()))
  note_reads()
  inside <- flag("inside", FALSE)
  on.exit(flag("inside", inside))
  quietly(eval(code, env))
}

run_in_quad <- function(expr, env, watch = FALSE, perturb = FALSE) {
  is_nested <- flag("inside")
  if (!is_nested) {
    # Each operator is now a call, so a recursion nests several times as deeply.
    rlang::local_options(expressions = min(10 * getOption("expressions"), 5e5))
  }
  result <- with_engine(withVisible(eval(expr, new.env(parent = shadow_of(env)))), watch, perturb)
  result$visible <- result$value$visible
  result["value"] <- list(if (is_nested) result$value$value else leave_quad(result$value$value))
  result
}

# Runs code that calls followed functions. One run inside another leaves the reporting to the outer one.
with_engine <- function(code, watch = FALSE, perturb = FALSE) {
  if (flag("inside") && !watch && !perturb) {
    return(list(value = code, in_double = character()))
  }
  start_engine()
  outer <- mget(c("in_double", "losses", "readers", "seen"), engine)
  flags <- c(inside = TRUE, dropped = FALSE, has_reader = FALSE, losses = watch, perturbs = perturb)
  # R would compile each followed function anew, which takes longer than it saves.
  level <- compiler::enableJIT(-1)
  on.exit(suspendInterrupts({
    Map(flag, names(flags), flags)
    list2env(outer, engine)
    compiler::enableJIT(level)
  }))
  flags <- unlist(Map(flag, names(flags), flags))
  compiler::enableJIT(0)
  list2env(list(in_double = character(), losses = list(), readers = list(), seen = utils::hashtab("address")), engine)
  sync_shadows()
  value <- code
  note_reads()
  list(value = value, in_double = engine$in_double, losses = if (watch) loss_table())
}

warn_of_double <- function(functions, strict) {
  if (length(functions) == 0) {
    return(invisible())
  }
  kind <- if (strict) "error" else "warning"
  message <- paste0(
    "These computed in double, so the result may have only 16 right digits: ",
    toString(functions),
    ". Put a call inside in_double() to accept that."
  )
  class <- c(paste0("quadtorch_", kind, c("_in_double", "")), kind, "condition")
  (if (strict) stop else warning)(structure(
    list(message = message, call = user_call(), functions = functions),
    class = class
  ))
}

# Values on their way in and out ---------------------------------------------------------------------------------------

enter_quad <- function(x) {
  if (is.function(x)) {
    followed_function(x)
  } else if (!is.object(x)) {
    x
  } else if (is.data.frame(x) && any(vapply(unclass(x), inherits, NA, "quadruple"))) {
    map_items(x, without_quadruple)
  } else {
    without_quadruple(x)
  }
}

leave_quad <- function(x) {
  if (is_float(x)) {
    if (is.object(x) && !identical(oldClass(x), "AsIs")) x else as_quadruple(x)
  } else if (is.function(x)) {
    left_function(x)
  } else if (typeof(x) == "list" && !inherits(x, "POSIXlt")) {
    map_items(x, leave_quad)
  } else {
    x
  }
}

# A function that is the whole result computes in quad, even if it came from outside.
staying_in_quad <- function(f) {
  if (is_shadowed(environment(f)) || is.object(f)) {
    return(f)
  }
  mirror <- sync_mirror(new_shadow(list2env(list(.original = f), parent = baseenv()), engine$base))
  wrapper <- left_function(eval(quote(function(...) .original(...)), new.env(parent = mirror)))
  `formals<-`(wrapper, value = formals(f) %||% formals(wrapper))
}

# It calls no method of the list's class.
map_items <- function(x, f) {
  items <- unclass(x)
  for (i in seq_along(items)) {
    if (!rlang::is_missing(items[[i]])) items[i] <- list(f(items[[i]]))
  }
  if (isS4(x)) x else `oldClass<-`(items, oldClass(x))
}

# A function from outside goes back as it came. One that was made inside runs in quad wherever it is called.
left_function <- function(f) {
  original <- original_function(f)
  if (!is.null(original) || !is_shadowed(environment(f))) {
    return(original %||% f)
  }
  # Saved functions make this call, so its name must never change.
  wrapper <- rlang::new_function(
    formals(f),
    quote(call_quad_function()),
    list2env(list(.quad = f), parent = environment(f))
  )
  attributes(wrapper) <- attributes(f)
  environment(wrapper)$call_quad_function <- call_quad_function
  show_variables(environment(f), environment(wrapper))
  wrapper
}

# Code such as print.ecdf() reads a closure's variables by environment(f)$name, which looks in no parent.
show_variables <- function(frame, outer) {
  show <- function(name) {
    follow <- function(value) if (missing(value)) leave_quad(get(name, frame)) else assign(name, value, frame)
    makeActiveBinding(name, follow, outer)
  }
  if (is.null(attr(frame, "shadow_of"))) lapply(setdiff(names(frame), c("...", names(outer))), show)
}

call_quad_function <- function() {
  start_engine()
  frame <- parent.frame()
  wrapper <- sys.function(sys.parent())
  given <- given_formals(names(formals(wrapper)), frame)
  arguments <- lapply(given, function(name) if (name == "...") eval(quote(list(...)), frame) else mget(name, frame))
  restore_shadow(environment(environment(wrapper)$.quad))
  run_as_method(environment(wrapper)$.quad, as.list(do.call(c, arguments)), NULL)
}

# A namespace's shadow is saved by name, and so comes back from a file as the namespace itself. The global mirror comes
# back as a copy, whose functions are no longer followed.
restore_shadow <- function(env) {
  while (!identical(env, globalenv()) && !identical(env, emptyenv()) && !isNamespace(env)) {
    parent <- parent.env(env)
    if (isNamespace(parent) && is.null(attr(parent, "shadow_of"))) {
      parent.env(env) <- shadow_of(parent)
    } else if (identical(attr(parent, "shadow_of"), globalenv())) {
      parent.env(env) <- engine$global
      break
    }
    env <- parent
  }
}

# Stepping out ---------------------------------------------------------------------------------------------------------

# An environment in which these names mean in double what they mean in `env`.
double_scope <- function(names, env) {
  scope <- new.env(parent = globalenv())
  bind <- function(name) {
    follow <- function(value) {
      if (missing(value)) doubled(get(name, env)) else assign(name, value, env, inherits = TRUE)
    }
    makeActiveBinding(name, follow, scope)
  }
  names <- Filter(function(name) nzchar(name) && exists(name, env), unique(names))
  lapply(setdiff(names, "..."), bind)
  if ("..." %in% names) {
    dots <- do.call(function(...) environment(), doubled(eval(quote(list(...)), env)), quote = TRUE)
    parent.env(dots) <- scope
    return(dots)
  }
  scope
}

doubled <- function(x) {
  if (is_float(x)) {
    nearest_doubles(without_quadruple(x))
  } else if (identical(x, engine$machine)) {
    .Machine
  } else if (typeof(x) == "list") {
    map_items(x, doubled)
  } else if (is.function(x) && !is.null(original_function(x))) {
    original_function(x)
  } else if (is.function(x) && is_shadowed(environment(x))) {
    `environment<-`(x, double_scope(names_in(x), environment(x)))
  } else {
    x
  }
}

names_in <- function(f) setdiff(all.names(as.call(c(quote(list), formals(f), body(f)))), "...")
