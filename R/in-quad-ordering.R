# Sorting, matching and comparing, inside in_quad(). Base R does the work, on ranks.

#' @include in-quad-arithmetic.R
NULL

# Stand-ins that R sorts and matches rightly. In a list, a quad that no double can stand for becomes its text.
comparable <- function(values) {
  if (all(vapply(values, function(x) is_any_number(x) && !is.factor(x), NA))) {
    return(joint_ranks(values))
  }
  lapply(values, function(x) {
    if (is.list(x)) {
      exact_form(x)
    } else if (holds_quads(x)) {
      labelled_quads(x)
    } else {
      x
    }
  })
}

exact_form <- function(x) {
  if (typeof(x) == "list") {
    map_items(x, exact_form)
  } else if (is.function(x)) {
    original_function(x) %||% x
  } else if (is.environment(x)) {
    attr(x, "shadow_of") %||% x
  } else if (holds_quads(x) && !all(is_typed(x))) {
    `attributes<-`(paste("quadruple", quad_text(x, "shortest")), attributes(x))
  } else {
    nearest_doubles(x)
  }
}

# Puts stand-ins in place of these arguments of the calling function. With `restores`, the result is of their values.
compare_as_quads <- function(names, restores = FALSE) {
  frame <- parent.frame()
  if (is_float(frame$incomparables) && is_float(frame$x)) {
    names <- c(names, "incomparables")
  }
  values <- lapply(names, function(name) get(name, frame))
  if (any(vapply(values, holds_any_quads, NA))) {
    values <- lapply(values, without_quadruple)
    keys <- comparable(values)
    list2env(stats::setNames(keys, names), frame)
    if (restores) .Call(C_evaluate, as.call(list(then, restoring(values[[1]], keys[[1]]))), frame)
  }
}

restoring <- function(x, keys) {
  force(x)
  force(keys)
  function(result) {
    if (is.list(x)) {
      `attributes<-`(unclass(x)[match(unclass(result), unclass(keys))], attributes(result))
    } else if (is.list(result)) {
      replace(result, "x", list(at_ranks(x, keys, result$x)))
    } else {
      at_ranks(x, keys, result)
    }
  }
}

before_function("base", "match", .quad$compare_as_quads(c("x", "table")))
before_function("base", "findInterval", .quad$compare_as_quads(c("x", "vec")))
before_function("base", ".bincode", .quad$compare_as_quads(c("x", "breaks")))
before_function("base", "max.col", .quad$compare_as_quads("m"))
before_function("base", "sort.int", .quad$compare_as_quads("x", TRUE))
before_function("base", "unique.default", .quad$compare_as_quads("x", TRUE))
local({
  for (name in c(
    "duplicated.default",
    "anyDuplicated.default",
    "rank",
    "sort.list",
    "is.unsorted"
  )) {
    do.call(before_function, list("base", name, quote(.quad$compare_as_quads("x"))))
  }
})

# These two take a list as its numbers.
extreme_ranks <- function(x) {
  ranks_of(
    if ((is.list(x) || is.complex(x)) && holds_any_quads(x)) `names<-`(as_quad_numbers(x, NULL), names(x)) else x
  )
}

before_function("base", "which.max", x <- .quad$extreme_ranks(x))
before_function("base", "which.min", x <- .quad$extreme_ranks(x))


before_function("base", "order", {
  if (.quad$any_quads(list(...))) {
    .options <- list(na.last = na.last, decreasing = decreasing, method = method)
    return(do.call(order, c(lapply(list(...), .quad$ranks_of), .options)))
  }
})

has_order <- function(x) is.null(x) || is.character(x) || (is_number(x) && !is.factor(x))

parallel_extremes <- function(name, values, na_rm, call) {
  values <- lapply(values, function(x) without_quadruple(x %||% double()))
  keys <- comparable(values)
  result <- as_typed(do.call(name, c(keys, na.rm = na_rm), envir = baseenv()), call)
  if (is.double(result)) at_ranks(join_quads(values), unlist(lapply(keys, unclass)), result) else result
}

local({
  for (name in c("pmax", "pmin", "pmax.int", "pmin.int")) {
    code <- bquote(
      if (.quad$any_quads(list(...)) && all(vapply(list(...), .quad$has_order, NA))) {
        return(.quad$parallel_extremes(.(name), list(...), na.rm, sys.call()))
      }
    )
    do.call(before_function, list("base", name, code))
  }
})

before_function("base", "identical", {
  if (is.double(x) || is.complex(x) || is.list(x) || is.function(x) || is.environment(x)) {
    x <- .quad$exact_form(x)
    y <- .quad$exact_form(y)
  }
})

# Once a step has computed in double, two ways to a result agree only as well as they do in plain R.
usual_tolerance <- function() sqrt(if (length(engine$in_double) > 0) .Machine$double.eps else 2^-112)

before_function("base", "all.equal.numeric", {
  if (missing(tolerance)) {
    list(target, current)
    tolerance <- .quad$usual_tolerance()
  }
})

# A followed copy is enclosed in shadows, which these must not see.
before_function("base", "all.equal.function", {
  target <- .quad$exact_form(target)
  current <- .quad$exact_form(current)
})
before_function("base", "environmentName", env <- .quad$exact_form(env))
