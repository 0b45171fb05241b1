# Subscripts, assignment and loops inside in_quad(). The first argument is called `.x`, since a subscript may be named x.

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

subset_default <- function(.call, .subset, .x, ...) {
  if (holds_quads(.x)) {
    gather(.x, as_typed(quietly(.subset(stand_in(.x), ...)), .call))
  } else {
    as_typed(quietly(.subset(.x, ...)), .call)
  }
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

# The name is read from the call, since it may be `...`.
replace_function("base", "$", function(.x, ...) {
  name <- sys.call()[[3L]]
  value <- if (!is.object(.x) && (is.environment(.x) || typeof(.x) == "list")) {
    .subset2(.x, as.character(name), exact = FALSE)
  } else if (is.atomic(.x) && !is.object(.x) || is.function(.x) && !is.object(.x)) {
    in_base("$", list(.x, as.character(name)), sys.call())
  } else {
    .Call(C_evaluate, as.call(list(`$`, quoted(.x), name)), parent.frame())
  }
  if (missing(value)) {
    rlang::missing_arg()
  } else if (is.object(value) || is.function(value)) {
    enter_quad(value)
  } else {
    value
  }
})

# Assignment -----------------------------------------------------------------------------------------------------------

# `.owned` says that nothing else refers to `.x`, so that it may be changed in place.
assign_default <- function(.call, .assign, .x, .owned, .value, ...) {
  single <- identical(.assign, `[[<-`)
  assign <- function(x, value) as_typed(quietly(.assign(x, ..., value = value)), .call)
  if (is.double(.x) && is_number(.value) && !single && length(.value) > 0) {
    places <- tryCatch(quietly(subset_plainly(stand_in(.x), ...)), condition = function(condition) NA)
    if (!anyNA(places) && length(places) %% length(.value) == 0) {
      return(.Call(C_scatter, if (.owned) .x else with_class(.x, NULL), places, .value))
    }
  }
  if (
    !any_quads(list(.x, .value)) || (single && !is.atomic(.x)) || (single && is.null(.x) && is.list(`[[<-`(NULL, 1, 0)))
  ) {
    return(assign(.x, .value))
  }
  if (holds_quads(.x) && !is.atomic(.value) && !is.null(.value)) {
    # The result is a list. Its items that are new lie where another vector of positions gets them too.
    result <- assign(stand_in(.x), .value)
    other <- suppressWarnings(assign(stand_in(.x, length(.x)), .value))
    kept <- which(!unlist(Map(identical, result, other)))
    result[kept] <- .Call(C_items, gather(.x, as.double(unlist(result[kept]))))
    return(result)
  }
  move_values(function(values) assign(values[[1]], values[[2]]), list(.x, .value))
}

declare_assignment <- function(name, double) {
  primitive <- get(name, baseenv())
  primitive_defaults[[paste0(name, ".default")]] <- function(.x, ..., value) {
    if (is.environment(.x) && double) {
      assign(..1, value, envir = .x)
      return(.x)
    }
    result <- assign_default(typed_call(sys.nframe()), primitive, unclass(.x), FALSE, unclass_number(value, .x), ...)
    oldClass(result) <- oldClass(.x)
    if (isS4(.x)) asS4(result) else result
  }
  replace_function("base", name, function(.x, ..., value) {
    if (missing(value)) {
      # It was called as a function, with the value last.
      arguments <- lapply(dots_with_gaps(...), function(each) if (missing(each)) rlang::missing_arg() else quoted(each))
      names(arguments) <- replace(rlang::names2(arguments), length(arguments), "value")
      return(eval(as.call(c(sys.function(), list(quoted(.x)), arguments)), parent.frame()))
    }
    call <- sys.call()
    if (is.object(.x) && is.object(.x <- without_quadruple(.x))) {
      if (!is_spelled_out(call) || !identical(names(call)[length(call)], "value")) {
        return(forward_subscripts(primitive, .x, ..., value = value))
      }
      return(subscript_object(primitive, .x, call, parent.frame(), value))
    }
    # R gives the target of an assignment this name, once it has made sure that it is not shared.
    owned <- identical(call[[2L]], quote(`*tmp*`))
    result <- if (!owned || ...length() == 0L || missing(..1)) {
      NULL
    } else if (...length() == 1L) {
      .Call(C_assign_element, .x, ..1, NULL, value, double)
    } else if (...length() == 2L && !missing(..2) && !is.null(..2)) {
      .Call(C_assign_element, .x, ..1, ..2, value, double)
    }
    if (is.null(result)) {
      assign_default(shown_assignment(call, .x), primitive, .x, owned, unclass_number(value, .x), ...)
    } else {
      result
    }
  })
}

# An atomic vector takes only the numbers of a classed value.
unclass_number <- function(value, x) {
  if (is.object(value) && is.double(value) && is.atomic(x) && !is.null(x)) unclass(value) else value
}

# R's own errors show the assignment as it was typed, but the call that we get has lost the target's name.
shown_assignment <- function(call, x) {
  call[length(call)] <- list(quote(value))
  call
}

declare_subset("[", subset_plainly, FALSE)
declare_subset("[[", .subset2, TRUE)
declare_assignment("[<-", FALSE)
declare_assignment("[[<-", TRUE)

# Loops and lookups ----------------------------------------------------------------------------------------------------

replace_function("base", "for", function(variable, sequence, body) {
  items <- if (holds_quads(sequence)) {
    .Call(C_items, sequence)
  } else if (typeof(sequence) == "list") {
    unclass(map_items(unclass(sequence), enter_quad))
  } else {
    sequence
  }
  loop <- as.call(list(`for`, substitute(variable), quoted(items), substitute(body)))
  env <- parent.frame()
  as_raised_in(.Call(C_evaluate, loop, env), sys.parent())
  invisible()
})

package_member <- function(operator) {
  force(operator)
  function(pkg, name) {
    name <- as.character(substitute(name))
    value <- eval(call(operator, as.character(substitute(pkg)), name), baseenv())
    is_constant <- name %in% c("pi", ".Machine") && identical(value, get(name, baseenv()))
    if (is_constant) engine$base[[name]] else enter_quad(value)
  }
}
replace_function("base", "::", package_member("::"))
replace_function("base", ":::", package_member(":::"))

# Code that is evaluated in an environment from outside must find our names there too.
entered_scope <- function(scope, frame) {
  if (is.environment(scope) && !is_shadowed(scope)) {
    shadow <- shadow_of(scope)
    if (!is.null(attr(shadow, "shadow_of")) && !isNamespace(shadow) && !identical(shadow, engine$attached)) {
      .Call(C_evaluate, call("on.exit", as.call(list(sync_mirror, shadow)), add = TRUE), frame)
    }
    shadow
  } else if (typeof(scope) == "list") {
    map_items(scope, enter_quad)
  } else {
    scope
  }
}

before_function("base", "eval", {
  envir <- .quad$entered_scope(envir, environment())
  enclos <- if (is.environment(envir)) {
    enclos
  } else {
    .quad$entered_scope(if (is.null(enclos)) baseenv() else enclos, environment())
  }
})
before_function("base", "do.call", envir <- .quad$entered_scope(envir, environment()))

local({
  for (name in c("get", "get0", "match.fun", "getExportedValue")) {
    declare_replacement("base", name, function(original) with_prologue(original, quote(.quad$then(.quad$enter_quad))))
  }
  # These change the search path or the global variables behind the shadows.
  for (name in c("library", "require", "attach", "detach", "load", "registerS3method", "assign", "rm", "remove")) {
    declare_replacement("base", name, function(original) {
      with_prologue(original, quote(.quad$sync_afterwards(environment())))
    })
  }
})

sync_afterwards <- function(frame) {
  before <- list(search(), length(globalenv()), length(base_methods()))
  sync <- function() if (!identical(before, list(search(), length(globalenv()), length(base_methods())))) sync_shadows()
  .Call(C_evaluate, call("on.exit", as.call(list(sync)), add = TRUE), frame)
}
