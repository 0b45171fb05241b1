# Testing and converting elements, inside in_quad().

#' @include in-quad-arithmetic.R
NULL

# Doubles that are zero, finite, infinite and missing just where these values are.
same_kinds <- function(x) {
  if (typeof(x) == "list") {
    return(map_items(x, same_kinds))
  }
  if (!holds_quads(x)) {
    return(x)
  }
  if (is.complex(x)) {
    return(nearest_doubles(by_parts(x, same_kinds)))
  }
  doubles <- nearest_doubles(x)
  extreme <- which(unclass(doubles) %in% c(0, Inf, -Inf))
  lost <- extreme[!is_typed(gather(x, extreme))]
  `attributes<-`(replace(unclass(doubles), lost, 1), attributes(x))
}

local({
  declare <- function(name, prepare) {
    primitive <- get(name, baseenv())
    replace_function("base", name, function(x, ...) {
      if (is.object(x) && has_method(without_quadruple(x), name, parent.frame())) {
        return(dispatch(name, list(x, ...), NULL, parent.frame()))
      }
      if (is.double(x) || is.list(x) || is.complex(x)) {
        x <- prepare(without_quadruple(x))
      }
      if (is.character(x) || is.list(x) || !is.atomic(x) || name == "as.integer" && is_float(x)) {
        as_typed(primitive(x, ...), sys.call())
      } else {
        primitive(x, ...)
      }
    })
  }
  lapply(c("is.na", "anyNA", "is.nan", "is.finite", "is.infinite", "as.logical"), declare, function(x) same_kinds(x))
  declare("as.integer", function(x) if (is.list(x)) map_items(x, nearest_doubles) else nearest_doubles(x))
})

as_quad_numbers <- function(x, call) {
  if (is.character(x)) {
    as_typed(text_to_quads(as.vector(unclass(x))), call)
  } else if (is.list(x) && holds_any_quads(x) && all(lengths(x) == 1 & vapply(x, is.atomic, NA))) {
    join_quads(lapply(unclass(x), as_quad_numbers, call))
  } else if (is_number(x)) {
    as.double(unclass(x))
  } else if (is.complex(x)) {
    real_quads(x, call)
  } else {
    as_typed(as.double(unclass(x)), call)
  }
}

replace_function("base", "as.double", function(x, ...) {
  if (missing(x)) {
    double()
  } else if (is.object(x) && has_method(without_quadruple(x), c("as.double", "as.numeric"), parent.frame())) {
    dispatch("as.double", list(x, ...), NULL, parent.frame())
  } else {
    as_quad_numbers(x, sys.call())
  }
})

as_complex_numbers <- function(x, call) {
  if (is.character(x)) {
    as_typed(reread(x, as.complex(unclass(x))), call)
  } else if (is.list(x) && holds_any_quads(x) && all(lengths(x) == 1 & vapply(x, is.atomic, NA))) {
    join_quads(lapply(unclass(x), as_complex_numbers, call))
  } else if (holds_quads(x)) {
    `attributes<-`(complex_quads(x), NULL)
  } else {
    as_typed(as.complex(unclass(x)), call)
  }
}

replace_function("base", "as.complex", function(x, ...) {
  if (missing(x)) {
    complex()
  } else if (is.object(x) && has_method(without_quadruple(x), "as.complex", parent.frame())) {
    dispatch("as.complex", list(x, ...), NULL, parent.frame())
  } else {
    as_complex_numbers(x, sys.call())
  }
})

# NULL where R's own conversion is right.
converted_quads <- function(x, mode, call) {
  if (!rlang::is_string(mode) || !(holds_quads(x) || is.character(x) || is.list(x)) || is.data.frame(x)) {
    NULL
  } else if (mode %in% c("numeric", "double")) {
    as_quad_numbers(x, call)
  } else if (mode == "complex") {
    as_complex_numbers(x, call)
  } else if (holds_quads(x)) {
    switch(
      mode,
      list = quad_items(x),
      character = quad_labels(x),
      integer = as_typed(as.integer(nearest_doubles(x)), call),
      logical = as.logical(same_kinds(x))
    )
  }
}

before_function("base", "as.vector", {
  if (!is.null(.converted <- .quad$converted_quads(x, mode, sys.call()))) {
    return(.converted)
  }
})

before_function("base", "as.list.default", {
  if (.quad$holds_quads(x)) {
    return(as.vector(x, "list"))
  }
})

replace_function("base", "storage.mode<-", function(x, value) {
  converted <- if (!identical(typeof(x), value) && !is.factor(x)) converted_quads(unclass(x), value, sys.call())
  if (is.null(converted)) {
    in_base("storage.mode<-", list(x, value), sys.call())
  } else {
    `attributes<-`(converted, attributes(x))
  }
})

# R's own code often asks whether a number is zero with `!x`, which would read it as a double.
local({
  slowly <- group_member("!", "Ops", function(name, values, call) in_base(name, lapply(values, same_kinds), call))
  replace_function("base", "!", function(x) {
    if (is.logical(x) && !is.object(x)) !x else slowly(list(x), sys.call(), parent.frame())
  })
})
