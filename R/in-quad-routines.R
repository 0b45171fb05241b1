# Some compiled steps of stats have no documented function around them alone, such as the least squares fit inside
# glm.fit(). Those are replaced by their registered names. R may change their arguments in any version, so a routine
# that is given other than what we expect runs in double, and is named like all compiled code.

#' @include in-quad-replacements.R
NULL

routines <- new.env(parent = emptyenv())

# `takes` holds a test for each argument. `fun` is given those arguments, after a function that rehearses the routine:
# it calls R's own on doubles, and so raises R's errors and gives a template for the result. With `in_double`, that
# result rightly has only a double's digits.
replace_routine <- function(name, takes, fun, in_double = FALSE) {
  routines[[name]] <- list(takes = takes, fun = fun, in_double = in_double)
}

# For the arguments of .Call() or its kin, NULL or else a function that computes in quad, given one that calls R's own.
routine_in_quad <- function(given) {
  symbol <- if (length(given) > 0) given[[1]]
  is_of_r <- inherits(symbol, "NativeSymbolInfo") && isTRUE(symbol$dll[["name"]] %in% c("stats", "splines"))
  routine <- if (is_of_r) routines[[symbol$name]]
  if (is.null(routine) || length(given) != length(routine$takes) + 1) {
    return(NULL)
  }
  arguments <- lapply(unname(given[-1]), enter_quad)
  if (all(mapply(function(test, argument) test(argument), routine$takes, arguments))) {
    function(run) {
      rehearse_routine <- function(...) run(c(list(symbol), lapply(list(...), same_kinds)))
      call_on(routine$fun, c(rehearse_routine, arguments))
    }
  }
}

# Whether this code of stats calls a routine that computes in double.
calls_routine_in_double <- function(code) {
  names <- all.names(code)
  is_in_quad <- function(symbol) isFALSE(routines[[sub("^C_", "", symbol)]]$in_double)
  any(foreign_interfaces %in% names) && !all(vapply(names[startsWith(names, "C_")], is_in_quad, NA))
}

is_anything <- function(x) TRUE
is_one_number <- function(x) is_number(x) && length(x) == 1
is_list_of <- function(...) function(x) is.list(x) && all(vapply(unclass(x)[c(...)], is_number, NA))

# A function of ours whose own body computes in quad.
quad_code <- function(f) {
  force(f)
  function(...) `environment<-`(f, helper_scope())(...)
}

with_attributes_from <- function(template, values) `attributes<-`(values, attributes(template))
