# Outside in_quad(), a quadruple reaches the same code through its methods.

#' @include in-quad-replacements.R
NULL

# A method that runs the generic in quad.
quadruple_method <- function(generic) {
  name <- deparse1(substitute(generic), backtick = FALSE)
  # By its name alone, the generic would be hidden by a formal of that name, such as scale()'s.
  fun <- if (is.primitive(generic)) generic else call("get", name, quote(topenv()), mode = "function")
  body <- bquote(call_in_quad(.(fun), .(name)))
  rlang::new_function(formals(args(generic)) %||% formals(function(x, ...) NULL), body, topenv())
}

# Calls the followed function with the arguments that the calling method was given.
call_in_quad <- function(fun, name) {
  frame <- parent.frame()
  call <- sys.call(sys.parent())
  call[[1]] <- as.name(name)
  formal <- names(formals(sys.function(sys.parent())))
  given <- given_formals(formal, frame)
  arguments <- lapply(given, function(each) {
    if (each == "...") eval(quote(dots_with_gaps(...)), frame) else mget(each, frame)
  })
  arguments <- do.call(c, arguments)
  if (formal[1] != "..." && identical(given[1], formal[1])) {
    names(arguments)[1] <- ""
  }
  run_as_method(fun, arguments, call)
}

dots_with_gaps <- function(...) {
  values <- as.list(substitute(list(...)))[-1]
  for (i in seq_along(values)) {
    values[i] <- list(if (eval(call("missing", as.name(paste0("..", i))))) rlang::missing_arg() else ...elt(i))
  }
  values
}

run_as_method <- function(fun, arguments, call) {
  # The caller's arguments are no part of the run.
  force(arguments)
  is_inside <- flag("inside")
  result <- with_engine({
    present <- !vapply(arguments, rlang::is_missing, NA)
    arguments[present] <- lapply(arguments[present], function(value) quoted(enter_quad(value)))
    as_typed(eval(as.call(c(enter_quad(fun), arguments)), engine$global), call)
  })
  warn_of_double(result$in_double, FALSE)
  if (is_inside) result$value else leave_quad(result$value)
}

# What an operator does with quadruples when the core's short way does not apply. `frame` is the method's.
operate_on_quadruples <- function(operator, values, frame) {
  if (any(vapply(values, is_tensor, NA))) {
    return(do.call(operator, lapply(values, function(x) if (is_quadruple(x)) quad(x) else x)))
  }
  run_as_method(get(operator, baseenv()), values, typed_call(frame))
}

#' @export
Math.quadruple <- function(x, ...) {
  if (...length() == 0 && is.double(x) && .Generic %in% plain_functions) {
    return(as_typed(.Call(C_apply_function, .Generic, x), typed_call(sys.nframe())))
  }
  run_as_method(get(.Generic, baseenv()), list(x, ...), typed_call(sys.nframe()))
}

#' @export
Summary.quadruple <- function(..., na.rm = FALSE) {
  run_as_method(get(.Generic, baseenv()), list(..., na.rm = na.rm), as.call(list(as.name(.Generic), quote(...))))
}

#' @export
Complex.quadruple <- function(z) run_as_method(get(.Generic, baseenv()), list(z), typed_call(sys.nframe()))

# These four are the busiest, so they go straight to their work.

#' @export
`[.quadruple` <- function(x, ...) {
  bare <- with_class(x, NULL)
  with_class(
    single_element(bare, FALSE, ...) %||% subset_default(typed_call(sys.nframe()), subset_plainly, bare, ...),
    oldClass(x)
  )
}

#' @export
`[[.quadruple` <- function(x, ...) {
  bare <- with_class(x, NULL)
  with_class(
    single_element(bare, TRUE, ...) %||% subset_default(typed_call(sys.nframe()), .subset2, bare, ...),
    oldClass(x)
  )
}

#' @export
`[<-.quadruple` <- function(x, ..., value) {
  result <- assign_default(typed_call(sys.nframe()), `[<-`, with_class(x, NULL), TRUE, assigned(value), ...)
  if (is.double(result)) with_class(result, oldClass(x)) else leave_quad(result)
}

#' @export
`[[<-.quadruple` <- function(x, ..., value) {
  result <- assign_default(typed_call(sys.nframe()), `[[<-`, with_class(x, NULL), TRUE, assigned(value), ...)
  if (is.double(result)) with_class(result, oldClass(x)) else leave_quad(result)
}

assigned <- function(value) if (is_tensor(value)) from_tensor(value) else without_quadruple(value)

#' @export
as.double.quadruple <- function(x, ...) {
  plain_numbers(if (is.complex(x)) real_quads(x, typed_call(sys.nframe())) else x, parent.frame())
}

#' @export
as.complex.quadruple <- function(x, ...) plain_numbers(complex_quads(x), parent.frame())

# `env` is the frame that asked for them.
plain_numbers <- function(x, env) {
  if (flag("inside")) {
    return(`attributes<-`(x, NULL))
  }
  if (!all(is_typed(x))) {
    warn_if_coerced("quadruple")
    # The user did not ask for what another package does.
    caller <- environmentName(topenv(env))
    if (isNamespaceLoaded(caller) && !caller %in% c("base", "stats", "vctrs", plumbing_packages, showing_packages)) {
      flag("dropped", TRUE)
    }
  }
  `attributes<-`(nearest_doubles(x), NULL)
}

#' @export
as.list.quadruple <- function(x, ...) lapply(stats::setNames(.Call(C_items, x), names(x)), as_quadruple)

#' @export
xtfrm.quadruple <- function(x) .Call(C_ranks, x)

# Plain doubles in the other argument of match() have no method, so equal numbers must come out as equal doubles.
#' @export
mtfrm.quadruple <- function(x) {
  (if (is.complex(x)) complex_keys else real_keys)(with_class(x, NULL))
}

#' @export
is.na.quadruple <- function(x) is.na(nearest_doubles(with_class(x, NULL)))

#' @export
anyNA.quadruple <- function(x, recursive = FALSE) anyNA(nearest_doubles(with_class(x, NULL)))

#' @export
c.quadruple <- quadruple_method(c)
#' @export
rep.quadruple <- quadruple_method(rep)
#' @export
seq.quadruple <- quadruple_method(seq)
#' @export
t.quadruple <- quadruple_method(t)
#' @export
aperm.quadruple <- quadruple_method(aperm)
#' @export
sort.quadruple <- quadruple_method(sort)
#' @export
unique.quadruple <- quadruple_method(unique)
#' @export
duplicated.quadruple <- quadruple_method(duplicated)
#' @export
anyDuplicated.quadruple <- quadruple_method(anyDuplicated)
#' @export
mean.quadruple <- quadruple_method(mean)
#' @export
diff.quadruple <- quadruple_method(diff)
#' @export
cut.quadruple <- quadruple_method(cut)
#' @export
all.equal.quadruple <- quadruple_method(all.equal)
#' @export
as.integer.quadruple <- quadruple_method(as.integer)
#' @export
as.logical.quadruple <- quadruple_method(as.logical)
#' @export
is.nan.quadruple <- quadruple_method(is.nan)
#' @export
is.finite.quadruple <- quadruple_method(is.finite)
#' @export
is.infinite.quadruple <- quadruple_method(is.infinite)
#' @export
`length<-.quadruple` <- quadruple_method(`length<-`)

#' @export
as.matrix.quadruple <- function(x, ...) if (is.matrix(x)) x else run_as_method(as.matrix, list(x, ...), sys.call())

#' @export
cbind.quadruple <- function(..., deparse.level = 1) {
  bind_quadruples(cbind, list(...), substitute(list(...)), deparse.level)
}

#' @export
rbind.quadruple <- function(..., deparse.level = 1) {
  bind_quadruples(rbind, list(...), substitute(list(...)), deparse.level)
}

bind_quadruples <- function(bind, values, typed, level) {
  run_as_method(bind, c(with_typed_names(values, typed, level), deparse.level = 0), sys.call(sys.parent()))
}
