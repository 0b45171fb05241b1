# The copy of a function that in_quad() runs, and the defaults that change in it.

copy_to_follow <- function(f, env) {
  top <- topenv(env, NULL)
  # A test runs below a copy of its package's namespace, and is no part of the package.
  home <- if (isNamespace(top) && identical(top, .getNamespace(environmentName(top)))) environmentName(top) else ""
  if (isS4(f)) {
    return(followed_s4_function(f))
  }
  if (home == "parallel") {
    return(followed_parallel(f))
  }
  if (home == "vctrs") {
    return(followed_vctrs(f))
  }
  if (home %in% showing_packages && !is_computing_exception(f)) {
    return(with_reader(f, ""))
  }
  if (home %in% plumbing_packages) {
    return(f)
  }
  # The tolerance for times is a number of seconds, and has nothing to do with rounding.
  shrinks <- home %in% c("base", "stats") && !identical(f, all.equal.POSIXt)
  # This drops the byte code, in which R's own operators are built in.
  environment(f) <- shadow_of(env)
  if (home == "stats" && calls_routine_in_double(body(f))) {
    # Its tolerances must be such as a double can meet.
    environment(f) <- list2env(list(.Machine = .Machine), parent = environment(f))
    return(f)
  }
  if (shrinks) with_quad_tolerance(f) else f
}

# dplyr joins its groups with these. They are compiled, and keep the digits of vectors that have our class.
followed_vctrs <- function(f) {
  joining <- mget(c("vec_c", "vec_rbind", "vec_unchop", "list_unchop"), environment(f), ifnotfound = list(NULL))
  if (!any(vapply(joining, identical, NA, f))) {
    return(f)
  }
  function(...) {
    arguments <- rlang::list2(...)
    caller <- parent.frame()
    if (!contains_quads(arguments)) {
      return(do.call(f, arguments, quote = TRUE, envir = caller))
    }
    is_data <- rlang::names2(arguments) != "indices"
    arguments[is_data] <- leave_quad(arguments[is_data])
    inside <- flag("inside", FALSE)
    on.exit(flag("inside", inside))
    enter_quad(do.call(f, arguments, quote = TRUE, envir = caller))
  }
}

# A quad has this many times the bits of a double.
precision_ratio <- 113 / 53

# The defaults that are written as numbers. One that is worked out from `.Machine` shrinks by itself.
with_quad_tolerance <- function(f) {
  defaults <- formals(f)
  numbers <- names(Filter(function(default) !missing(default) && is.numeric(default) && default > 0, defaults))
  tolerances <- intersect(numbers, c("tol", "tolerance", "tol.root", "eps", "epsilon"))
  if (length(tolerances) == 0) {
    return(f)
  }
  limits <- intersect(numbers, c("maxit", "maxiter"))
  defaults[tolerances] <- lapply(defaults[tolerances], `^`, precision_ratio)
  defaults[limits] <- lapply(defaults[limits], function(limit) ceiling(limit * precision_ratio))
  `formals<-`(f, value = defaults)
}
