# D() and deriv(), which are R's own but for their exponents.
#' @include in-quad-solvers.R
NULL

# The only numbers that R works out are exponents less 1 or 2, and it does so in double: 0.9 - 1 is not -0.1 there.
with_exact_exponents <- function(derivative, code) {
  exponents <- join_quads(exponents_in(code))
  lowered <- function(by) .Call(C_combine, "-", exponents, by)
  exact <- join_quads(list(lowered(1), lowered(2)))
  rounded <- c(nearest_doubles(exponents) - 1, nearest_doubles(exponents) - 1 - 1)
  restore <- function(part) {
    if (is_constant_power(part) && !holds_quads(part[[3]]) && part[[3]] %in% rounded) {
      exponent <- gather(exact, match(part[[3]], rounded))
      part[[3]] <- if (is_typed(exponent)) nearest_doubles(exponent) else exponent
    }
    for (i in which(vapply(as.list(part), is.call, NA))) {
      part[[i]] <- restore(part[[i]])
    }
    part
  }
  if (is.function(derivative)) {
    return(`body<-`(derivative, new.env(parent = engine$global), restore(body(derivative))))
  }
  if (is.call(derivative) || is.expression(derivative)) restore(derivative) else derivative
}

is_constant_power <- function(code) rlang::is_call(code, "^", n = 2) && is.double(code[[3]])

exponents_in <- function(code) {
  if (is.call(code) || is.expression(code)) {
    inner <- lapply(Filter(is.call, as.list(unclass(code))), exponents_in)
    c(if (is_constant_power(code)) list(code[[3]]), unlist(inner, recursive = FALSE), list())
  } else {
    list()
  }
}

local({
  declare <- function(name) {
    declare_solver(name, function(task) {
      derivative <- quietly(first_pass(task))
      with_exact_exponents(derivative, task$given$expr)
    })
  }
  lapply(c("D", "deriv.default", "deriv.formula", "deriv3.default", "deriv3.formula"), declare)
})
