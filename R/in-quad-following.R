# The copy of a function that in_quad() runs, and the defaults that change in it.

copy_to_follow <- function(f, env) {
  top <- topenv(env, NULL)
  # A test runs below a copy of its package's namespace, and is no part of the package.
  home <- if (isNamespace(top) && identical(top, .getNamespace(environmentName(top)))) environmentName(top) else ""
  if (isS4(f) && inherits(f, "genericFunction")) {
    return(if (f@package == "methods") f else watched_generic(f))
  }
  if (home %in% drawing_packages || (home == "utils" && !is_followed_util(f))) {
    return(with_reader(f, ""))
  }
  if (home %in% plumbing_packages || isS4(f)) {
    return(f)
  }
  # This drops the byte code, in which R's own operators are built in.
  environment(f) <- shadow_of(env)
  if (identical(env, asNamespace("stats")) && any(foreign_interfaces %in% all.names(body(f)))) {
    # Its tolerances are for compiled code, which computes in double.
    environment(f) <- list2env(list(.Machine = .Machine), parent = environment(f))
  }
  if (home == "base") with_quad_tolerance(f) else f
}

with_quad_tolerance <- function(f) {
  tolerance <- if ("tol" %in% names(formals(f))) formals(f)["tol"][[1]]
  if (!missing(tolerance) && is.double(tolerance) && tolerance > 0) {
    formals(f)$tol <- tolerance^(113 / 53)
  }
  f
}
