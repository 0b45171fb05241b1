# Subscripts and assignment inside in_quad(). The first argument is called `.x`, since a subscript may be named x.

#' @include in-quad-arithmetic.R
NULL

# NULL, unless the subscripts plainly pick one element.
single_element <- function(.x, .double, ...) {
  count <- ...length()
  if (count == 1L && !missing(..1)) {
    .Call(C_element, .x, ..1, NULL, .double)
  } else if (count == 2L && !missing(..1) && !missing(..2) && !is.null(..2)) {
    .Call(C_element, .x, ..1, ..2, .double)
  }
}

# `[` with no dispatch. .subset() takes no empty subscript.
subset_plainly <- function(.x, ...) if (is.object(.x)) undisguised(disguised(.x)[...]) else .x[...]

# A handler keeps alive the frame that it was made in. If that frame held the vector, the next assignment to the vector
# would copy it. So handlers are made a frame further on, which holds no promise to this one.
subscripting <- function(call, code) {
  force(call)
  as_typed(quietly(code), call)
}

subset_default <- function(.call, .subset, .x, ...) {
  if (holds_quads(.x)) {
    block <- if (identical(.subset, subset_plainly) && !is.object(.x)) {
      block_positions(attr(.x, "dim"), attr(.x, "dimnames"), ...)
    }
    gather(.x, block %||% subscripting(.call, .subset(stand_in(.x), ...)))
  } else if (is_path(.subset, .x, ...)) {
    subscripting(.call, .subset2(.x, ...))
    inner <- .subset2(.x, ..1[-length(..1)])
    subset_default(.call, .subset, inner, ..1[length(..1)])
  } else {
    subscripting(.call, .subset(.x, ...))
  }
}

# The positions of x[i, j, ...] in a large array, found with no stand-in for the whole of it. NULL unless each subscript
# is empty, or holds names or positions that exist.
block_positions <- function(.shape, .labels, ..., drop = TRUE) {
  force(.labels)
  if (length(.shape) < 2L || ...length() != length(.shape) || prod(.shape) < 1e4 || !rlang::is_bool(drop)) {
    return(NULL)
  }
  picks <- dots_with_gaps(...)
  positions <- 1
  for (k in seq_along(.shape)) {
    pick <- if (rlang::is_missing(picks[[k]])) seq_len(.shape[k]) else nearest_doubles(picks[[k]])
    if (is.character(pick)) {
      pick <- match(pick, .labels[[k]], incomparables = c("", NA))
    }
    if (!is.numeric(pick) || is.object(pick) || !isTRUE(all(pick >= 1 & pick <= .shape[k]))) {
      return(NULL)
    }
    picks[[k]] <- as.integer(pick)
    positions <- positions + rep((picks[[k]] - 1) * prod(.shape[seq_len(k - 1)]), each = length(positions))
  }
  block <- array(positions, lengths(picks, FALSE), if (!is.null(.labels)) Map(`[`, .labels, picks))
  do.call(`[`, c(list(block), lapply(dim(block), seq_len), drop = drop))
}

# Whether this is x[[c(i, j)]], which reaches into a list's items.
is_path <- function(.primitive, .x, ...) {
  is_double <- identical(.primitive, .subset2) || identical(.primitive, `[[<-`)
  is_double && is.list(.x) && ...length() == 1L && !missing(..1) && length(..1) > 1L
}

# The typed call is evaluated again, with R's primitive and the object's value, so that a method sees its subscripts as
# they were typed and where.
subscript_object <- function(primitive, x, call, env, value) {
  if (!is.name(call[[2]]) || identical(call[[2]], quote(`*tmp*`))) {
    call[2] <- list(quoted(x))
  }
  call[[1]] <- primitive
  if (!missing(value)) {
    call[length(call)] <- list(quoted(value))
  }
  if (isS4(x)) quietly(.Call(C_evaluate, call, env)) else .Call(C_evaluate, call, env)
}

# The arguments must be the call's own, and not have come through `...`.
is_spelled_out <- function(call) length(call) > 1 && !identical(call[[2]], quote(...))

declare_subset <- function(name, subset, double) {
  primitive <- get(name, baseenv())
  finish <- function(value) if (double) enter_quad(value) else value
  default <- function(.x, ...) finish(subset_default(typed_call(sys.nframe()), subset, .x, ...))
  primitive_defaults[[paste0(name, ".default")]] <- default
  replace_function("base", if (double) ".subset2" else ".subset", default)
  replace_function("base", name, function(.x, ...) {
    if (is.object(.x)) {
      if (inherits(.x, "quadruple")) {
        .x <- without_quadruple(.x)
      }
      if (is.object(.x)) {
        return(finish(
          if (is_spelled_out(sys.call())) {
            subscript_object(primitive, .x, sys.call(), parent.frame())
          } else {
            forward_subscripts(primitive, .x, ...)
          }
        ))
      }
    }
    value <- if (...length() == 1L && !missing(..1)) {
      .Call(C_element, .x, ..1, NULL, double)
    } else {
      single_element(.x, double, ...)
    }
    if (!missing(value) && is.null(value)) {
      value <- subset_default(sys.call(), subset, .x, ...)
    }
    if (missing(value)) {
      return(rlang::missing_arg())
    }
    if (double && (is.object(value) || is.function(value))) enter_quad(value) else value
  })
}

forward_subscripts <- function(.primitive, .x, ...) {
  caller <- function(.primitive, .x, ...) .primitive(.x, ...)
  `environment<-`(caller, engine$base)(.primitive, .x, ...)
}

is_active_field <- function(x, name, env) {
  exists(name, x, inherits = FALSE) && bindingIsActive(name, as.environment(x)) && (isS4(x) || !has_method(x, "$", env))
}

# The name is read from the call, since it may be `...`.
replace_function("base", "$", function(.x, ...) {
  name <- sys.call()[[3L]]
  if (is.environment(.x) && is_active_field(.x, as.character(name), parent.frame())) {
    return(enter_quad(active_function(as.character(name), as.environment(.x))()))
  }
  holds_items <- is.object(.x) || is.list(.x) || is.language(.x) || is.environment(.x) || is.null(.x)
  lookup <- as.call(list(`$`, quoted(.x), name))
  value <- if (holds_items) .Call(C_evaluate, lookup, parent.frame()) else as_typed(eval(lookup), sys.call())
  if (missing(value)) {
    rlang::missing_arg()
  } else if (is.object(value) || is.function(value)) {
    enter_quad(value)
  } else {
    value
  }
})

# Assignment -----------------------------------------------------------------------------------------------------------

or_na <- function(code) tryCatch(quietly(code), condition = function(condition) NA)

# NULL, unless numbers go to elements that exist, a whole number of times.
assign_existing <- function(.x, .owned, .value, ...) {
  if ((is.double(.x) && is_number(.value) || is.complex(.x) && is_any_number(.value)) && length(.value) > 0) {
    places <- block_positions(attr(.x, "dim"), attr(.x, "dimnames"), ...) %||%
      or_na(subset_plainly(stand_in(.x), ...))
    if (!anyNA(places) && length(places) %% length(.value) == 0) {
      .Call(C_scatter, if (.owned) .x else with_class(.x, NULL), places, .value)
    }
  }
}

# The result is a list. Its items that are new lie where another vector of positions gets them too.
assign_items <- function(assign, x, value) {
  result <- assign(stand_in(x), value)
  other <- suppressWarnings(assign(stand_in(x, length(x)), value))
  kept <- which(!as.logical(Map(identical, result, other)))
  result[kept] <- .Call(C_items, gather(x, as.double(unlist(result[kept]))))
  result
}

# Whether `[[<-` keeps a value whole. What it makes of NULL depends on the version of R.
takes_items <- function(x) if (is.null(x)) is.list(`[[<-`(NULL, 1, 0)) else !is.atomic(x)

# `.owned` says that nothing else refers to `.x`, so that it may be changed in place.
assign_default <- function(.call, .assign, .x, .owned, .value, ...) {
  single <- identical(.assign, `[[<-`)
  assign <- function(x, value) as_typed(quietly(.assign(x, ..., value = value)), .call)
  result <- if (!single) assign_existing(.x, .owned, .value, ...)
  if (!is.null(result)) {
    result
  } else if (is_path(.assign, .x, ...)) {
    assign(.x, .value)
    outer <- ..1[-length(..1)]
    `[[<-`(.x, outer, assign_default(.call, .assign, .x[[outer]], FALSE, .value, ..1[length(..1)]))
  } else if (!any_quads(list(.x, .value)) || (single && takes_items(.x))) {
    assign(.x, .value)
  } else if (holds_quads(.x) && !is.atomic(.value) && !is.null(.value)) {
    assign_items(assign, .x, .value)
  } else {
    move_values(function(values) assign(values[[1]], values[[2]]), list(.x, .value))
  }
}

assignment_method <- function(primitive, double) {
  function(.x, ..., value) {
    if (is.environment(.x) && double) {
      assign(..1, value, envir = .x)
      return(.x)
    }
    result <- assign_default(typed_call(sys.nframe()), primitive, unclass(.x), FALSE, unclass_number(value, .x), ...)
    oldClass(result) <- oldClass(.x)
    if (isS4(.x)) asS4(result) else result
  }
}

# For an assignment that was called as a function, with the value last.
call_with_value <- function(assignment, x, arguments, env) {
  arguments <- lapply(arguments, function(each) if (missing(each)) rlang::missing_arg() else quoted(each))
  names(arguments) <- replace(rlang::names2(arguments), length(arguments), "value")
  eval(as.call(c(assignment, list(quoted(x)), arguments)), env)
}

assign_to_object <- function(.primitive, .call, .env, .x, ..., value) {
  if (is_spelled_out(.call) && identical(names(.call)[length(.call)], "value")) {
    subscript_object(.primitive, .x, .call, .env, value)
  } else {
    forward_subscripts(.primitive, .x, ..., value = value)
  }
}

declare_assignment <- function(name, double) {
  primitive <- get(name, baseenv())
  primitive_defaults[[paste0(name, ".default")]] <- assignment_method(primitive, double)
  replace_function("base", name, function(.x, ..., value) {
    if (missing(value)) {
      return(call_with_value(sys.function(), .x, dots_with_gaps(...), parent.frame()))
    }
    call <- sys.call()
    if (is.object(.x) && is.object(.x <- without_quadruple(.x))) {
      return(assign_to_object(primitive, call, parent.frame(), .x, ..., value = value))
    }
    # R gives the target of an assignment this name, once it has made sure that it is not shared.
    owned <- identical(call[[2L]], quote(`*tmp*`))
    result <- if (!owned || missing(..1)) {
      NULL
    } else if (...length() == 1L) {
      .Call(C_assign_element, .x, ..1, NULL, value, double)
    } else if (...length() == 2L && !missing(..2) && !is.null(..2)) {
      .Call(C_assign_element, .x, ..1, ..2, value, double)
    }
    if (is.null(result)) {
      assign_default(shown_assignment(call), primitive, .x, owned, unclass_number(value, .x), ...)
    } else {
      result
    }
  })
}

# An atomic vector takes only the numbers of a classed value.
unclass_number <- function(value, x) {
  if (is.object(value) && is_any_number(value) && is.atomic(x) && !is.null(x)) unclass(value) else value
}

# R's own errors show the assignment as it was typed, but the call that we get has lost the target's name.
shown_assignment <- function(call) {
  call[length(call)] <- list(quote(value))
  call
}

declare_subset("[", subset_plainly, FALSE)
declare_subset("[[", .subset2, TRUE)
declare_assignment("[<-", FALSE)
declare_assignment("[[<-", TRUE)
