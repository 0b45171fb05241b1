# Loops, and the ways of reaching a value or an environment from outside, inside in_quad().

#' @include in-quad-arithmetic.R
NULL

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
    # It may be that of a saved formula.
    if (is.environment(scope) && is.null(attr(scope, "shadow_of"))) {
      restore_shadow(scope)
    }
    scope
  }
}

for (name in c("eval", "evalq")) {
  before_function("base", name, {
    envir <- .quad$entered_scope(envir, environment())
    enclos <- if (is.environment(envir)) {
      enclos
    } else {
      .quad$entered_scope(if (is.null(enclos)) baseenv() else enclos, environment())
    }
  })
}
rm(name)
before_function("base", "do.call", {
  envir <- .quad$entered_scope(envir, environment())
  args <- if (is.list(args)) .quad$map_items(unclass(args), .quad$enter_quad) else args
})

entered_function <- function(value) if (is.function(value)) followed_function(value) else value

replace_function("base", "attr", function(x, which, exact = FALSE) {
  is_safe <- is.character(which) && length(which) == 1L
  entered_function(if (is_safe) attr(x, which, exact) else as_typed(attr(x, which, exact), sys.call()))
})
replace_function("base", "@", function(object, name) {
  lookup <- as.call(list(`@`, quoted(object), substitute(name)))
  enter_quad(as_raised_in(.Call(C_evaluate, lookup, parent.frame()), sys.nframe()))
})

# A function that is cut off from its closure is still followed.
replace_function("base", "environment<-", function(fun, value) {
  is_top <- is.function(fun) && is.environment(value) && identical(topenv(value, NULL), value)
  in_base("environment<-", list(fun, if (is_top) shadow_of(value) else value), sys.call())
})
replace_function("base", "getOption", function(x, default = NULL) entered_function(getOption(x, default)))

local({
  entering <- function(original) with_prologue(original, quote(.quad$then(.quad$enter_quad)))
  for (name in c("get", "get0", "match.fun", "getExportedValue")) {
    declare_replacement("base", name, entering)
  }
  declare_replacement("base", "as.function.default", entering)
  declare_replacement("methods", "slot", entering)
  declare_replacement("methods", "getFunction", entering)
  # These change the search path or the global variables behind the shadows.
  searching <- c("library", "require", "attach", "attachNamespace", "detach", "registerS3method")
  for (name in c(searching, "load", "list2env", "assign", "rm", "remove")) {
    declare_replacement("base", name, function(original) {
      is_load <- identical(original, load)
      # Some of them clear their own code for the exit, and ours with it.
      body(original) <- do.call(substitute, list(body(original), list(on.exit = on_exit_and_sync)))
      if (is_load) {
        original <- with_prologue(original, quote(file <- .quad$private_path(file, "r")))
      }
      with_prologue(original, quote(.quad$on_exit_and_sync()))
    })
  }
})

on_exit_and_sync <- function(...) {
  .Call(C_evaluate, `[[<-`(sys.call(), 1, on.exit), parent.frame())
  .Call(C_evaluate, call("on.exit", as.call(list(sync_if_changed)), add = TRUE), parent.frame())
}
