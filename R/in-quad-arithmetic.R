# R's operators, and its mathematical and summary functions, inside in_quad(). Each tries a quick way in C++ first.
# Failing that, an object's method gets the call, or else the default does.

#' @include in-quad-replacements.R quadruple-core.R
NULL

quoted <- function(value) if (is.language(value)) call("quote", value) else value

has_method <- function(x, generics, env) {
  is.object(x) &&
    (isS4(x) ||
      any(vapply(
        paste0(generics, ".", rep(oldClass(x), each = length(generics))),
        function(name) exists(name, env, mode = "function") || exists(name, base_methods(), inherits = FALSE),
        NA
      )))
}

# Calls a primitive from the caller's frame, where it finds the followed methods. Arguments that were typed as names
# stay so, since a method may show them.
dispatch <- function(name, values, call, env) {
  arguments <- lapply(values, quoted)
  typed <- as.list(call)[-1]
  if (length(typed) == length(values) && !"..." %in% all.names(call)) {
    is_name <- vapply(typed, is.name, NA) & identical(rlang::names2(typed), rlang::names2(values))
    arguments[is_name] <- typed[is_name]
  }
  call <- as.call(c(get(name, baseenv()), arguments))
  if (any(vapply(values, isS4, NA))) {
    watching(paste0(name, " (an S4 method)"), eval(call, env), values)
  } else {
    .Call(C_evaluate, call, env)
  }
}

# A default must not dispatch again, and yet R carries the class along with the other attributes.
disguised <- function(x) {
  if (is.object(x) && !is.environment(x)) `attr<-`(unclass(x), "quadtorch_class", oldClass(x)) else x
}

undisguised <- function(x) {
  class <- attr(x, "quadtorch_class", exact = TRUE)
  if (is.null(class)) x else `oldClass<-`(`attr<-`(x, "quadtorch_class", NULL), class)
}

zeros_like <- function(x) `attributes<-`(logical(length(x)), attributes(x))

# Declares a primitive of one of R's groups. `default` takes its name, a list of disguised values, and the typed call.
# It returns the mask's slow path, which takes the values, the call and the caller's frame.
group_member <- function(name, group, default, dispatches_on = 1) {
  force(default)
  primitive_defaults[[paste0(name, ".default")]] <- function(...) {
    undisguised(default(name, lapply(list(...), disguised), typed_call(sys.nframe())))
  }
  function(values, call, env) {
    if (any(vapply(values, is.object, NA))) {
      values[] <- lapply(values, without_quadruple)
      if (any(vapply(utils::head(values, dispatches_on), has_method, NA, c(name, group), env))) {
        return(dispatch(name, values, call, env))
      }
      return(undisguised(default(name, lapply(values, disguised), call)))
    }
    default(name, values, call)
  }
}

in_base <- function(name, values, call) {
  result <- as_typed(do.call(name, values, quote = TRUE, envir = baseenv()), call)
  if (is.complex(result) && has_rounded_doubles(result, values)) {
    stayed_in_double("complex arithmetic")
  }
  result
}

# Operators ------------------------------------------------------------------------------------------------------------

comparisons <- c("==", "!=", "<", ">", "<=", ">=")

operate_default <- function(name, values, call) {
  result <- operate_plainly(name, values, call)
  # R's comparisons keep a class only if it comes with times.
  if (name %in% comparisons && !is.null(attr(result, "tsp"))) {
    attr(result, "quadtorch_class") <- attr(Find(function(x) !is.null(attr(x, "tsp")), values), "quadtorch_class")
  }
  result
}

operate_plainly <- function(name, values, call) {
  if (are_complex_numbers(values) && name %in% complex_operators) {
    return(operate_on_complex(name, values, call))
  }
  if (!all(vapply(values, is_number, NA))) {
    others <- if (name %in% comparisons) Filter(is.character, values)
    return(in_base(name, lapply(values, beside, others), call))
  }
  in_reals <- if (name %in% comparisons) {
    any_quads(values)
  } else {
    name %in% c("/", "^") || any(vapply(values, is.double, NA))
  }
  is_sign <- length(values) == 1 && name %in% c("+", "-") && any_quads(values)
  if (!in_reals || (length(values) != 2 && !is_sign)) {
    return(in_base(name, values, call))
  }
  if (is_sign) .Call(C_apply_function, name, values[[1]]) else with_attributes_of(name, values, call)
}

# R's own operator says what attributes the result has, and whether the two fit together.
with_attributes_of <- function(name, values, call) {
  kept <- lapply(values, attributes)
  sizes <- lengths(values)
  first <- if (is.null(kept[[1]])) 2 else 1
  is_simple <- !name %in% comparisons &&
    (identical(kept[[1]], kept[[2]]) && sizes[1] == sizes[2] || is.null(kept[[3 - first]]) && sizes[3 - first] == 1)
  kept <- if (is_simple && all(sizes > 0)) {
    kept[[first]]
  } else {
    attributes(in_base(name, lapply(values, zeros_like), call))
  }
  `attributes<-`(.Call(C_combine, name, values[[1]], values[[2]]), kept)
}

declare_operator <- function(name) {
  slowly <- group_member(name, "Ops", operate_default, 2)
  replace_function("base", name, function(e1, e2) {
    if (nargs() == 2L) {
      value <- .Call(C_operate, name, e1, e2, FALSE)
      if (is.null(value)) slowly(list(e1, e2), sys.call(), parent.frame()) else value
    } else if (name == "-" && is.double(e1) && !is.object(e1)) {
      .Call(C_apply_function, name, e1)
    } else {
      slowly(list(e1), sys.call(), parent.frame())
    }
  })
}

# Mathematical functions -----------------------------------------------------------------------------------------------

plain_functions <- c(
  c("abs", "sign", "sqrt", "floor", "ceiling", "exp", "expm1", "log1p", "log2", "log10"),
  c("cos", "sin", "tan", "cospi", "sinpi", "tanpi", "acos", "asin", "atan"),
  c("cosh", "sinh", "tanh", "acosh", "asinh", "atanh"),
  c("gamma", "lgamma", "digamma", "trigamma")
)

# Of an integer, these give an integer or are exact.
whole_functions <- c("abs", "sign", "floor", "ceiling", "trunc", "round", "cumsum", "cummax", "cummin")

math_default <- function(name, values, call) {
  x <- if (length(values) > 0) values[[match("x", names(values), 1)]]
  most <- if (name %in% c("log", "round", "signif", "trunc")) 2 else 1
  is_ours <- length(values) %in% seq_len(most) && all(vapply(values, is_any_number, NA))
  if (is_ours && are_complex_numbers(values)) {
    return(complex_math(name, values, call))
  }
  if (!is_ours || (!is.double(x) && name %in% whole_functions)) {
    return(in_base(name, values, call))
  }
  if (startsWith(name, "cum")) {
    return(`names<-`(.Call(C_accumulate, name, x), names(x)))
  }
  others <- values[-match("x", names(values), 1)]
  second <- if (length(others) > 0) others[[1]] else switch(name, round = 0, signif = 6)
  if (is.null(second) || name == "trunc") {
    return(as_typed(.Call(C_apply_function, name, x), call))
  }
  of_two_numbers(name, x, second, call)
}

of_two_numbers <- function(name, x, y, call) {
  if (length(y) == 0 && length(x) > 0) {
    return(in_base(name, list(nearest_doubles(x), nearest_doubles(y)), call))
  }
  result <- as_typed(.Call(C_combine, name, x, y), call)
  `attributes<-`(result, attributes(if (length(x) == length(result)) x else y))
}

declare_math <- function(name) {
  slowly <- group_member(name, "Math", math_default)
  is_plain <- name %in% c(plain_functions, "log", "trunc")
  replace_function("base", name, function(...) {
    if (is_plain && ...length() == 1L && is.double(..1) && !is.object(..1)) {
      .Call(C_apply_function, name, ..1)
    } else {
      slowly(Filter(Negate(rlang::is_missing), dots_with_gaps(...)), sys.call(), parent.frame())
    }
  })
}

of_any_two <- function(name, x, y, call) {
  if (is_number(x) && is_number(y)) of_two_numbers(name, x, y, call) else in_base(name, list(x, y), call)
}

replace_function("base", "atan2", function(y, x) of_any_two("atan2", y, x, sys.call()))
replace_function("base", "psigamma", function(x, deriv = 0L) of_any_two("psigamma", x, deriv, sys.call()))

complex_default <- function(name, values, call) {
  x <- values[[1]]
  if (is.complex(x)) {
    return(if (name == "Conj") conjugate_quads(x) else .Call(C_complex_part, name, x))
  }
  if (!holds_quads(x) && !(name == "Arg" && is_number(x))) {
    return(in_base(name, values, call))
  }
  switch(
    name,
    Mod = .Call(C_apply_function, "abs", x),
    Arg = of_two_numbers("atan2", 0, x, call),
    Im = zeros_like(x) + 0,
    x
  )
}

# Summaries ------------------------------------------------------------------------------------------------------------

summary_default <- function(name, values, call) {
  is_flag <- rlang::names2(values) == "na.rm"
  na_rm <- isTRUE(as.logical(values[is_flag][1][[1]])[1])
  data <- Filter(Negate(is.null), values[!is_flag])
  if (are_complex_numbers(data) && name %in% c("sum", "prod")) {
    return(complex_summary(name, join_quads(data), na_rm))
  }
  if (!all(vapply(data, is_number, NA))) {
    return(in_base(name, lapply(values, beside, Filter(is.character, data)), call))
  }
  needs_quad <- switch(name, prod = TRUE, sum = any(vapply(data, is.double, NA)), any_quads(data))
  x <- if (length(data) == 1) {
    data[[1]]
  } else if (needs_quad) {
    join_quads(data)
  }
  # R warns of an extreme of nothing.
  if (!needs_quad || (name %in% c("max", "min") && (length(x) == 0 || na_rm && all(is.na(nearest_doubles(x)))))) {
    return(in_base(name, lapply(values, nearest_doubles), call))
  }
  .Call(C_summarise, name, x, na_rm)
}

declare_summary <- function(name) {
  slowly <- group_member(name, "Summary", summary_default)
  primitive <- get(name, baseenv())
  replace_function("base", name, function(...) {
    if (is.null(...names()) && ...length() > 0L && !is.object(..1) && length(..1) > 0L) {
      if (is.double(..1) && (...length() == 1L || are_bare_numbers(list(...)))) {
        return(.Call(C_summarise, name, if (...length() == 1L) ..1 else join_quads(list(...)), FALSE))
      }
      if (...length() == 1L && is.logical(..1) && name != "prod") {
        return(primitive(..1))
      }
    }
    slowly(list(...), sys.call(), parent.frame())
  })
}

replace_function("base", "mean.default", in_quad = TRUE, function(x, trim = 0, na.rm = FALSE, ...) {
  if (!has_mean(x, trim)) {
    return(as_typed(unfollowed("base", "mean.default")(x, trim, na.rm), sys.call()))
  }
  if (isTRUE(na.rm)) {
    x <- x[!is.na(x)]
  }
  if (trim > 0 && length(x) > 0L) {
    if (anyNA(x) || trim >= 0.5) {
      return(if (anyNA(x)) NA_real_ else stats::median(x))
    }
    cut <- floor(length(x) * trim)
    x <- sort.int(x)[(cut + 1):(length(x) - cut)]
  }
  quad_mean(x)
})

has_mean <- function(x, trim) {
  is.numeric(trim) && length(trim) == 1L && (is.numeric(x) || is.logical(x) || (is.complex(x) && isTRUE(trim <= 0)))
}

quad_mean <- function(x) if (is.complex(x)) complex_summary("mean", x, FALSE) else .Call(C_summarise, "mean", x, FALSE)

local({
  lapply(c("+", "-", "*", "/", "^", "%%", "%/%", comparisons), declare_operator)
  lapply(c(plain_functions, "log", "trunc", "round", "signif", "cumsum", "cumprod", "cummax", "cummin"), declare_math)
  lapply(c("sum", "prod", "max", "min"), declare_summary)
  lapply(c("Re", "Im", "Mod", "Arg", "Conj"), function(name) {
    slowly <- group_member(name, "Complex", complex_default)
    replace_function("base", name, function(z) slowly(list(z), sys.call(), parent.frame()))
  })
})
