# How in_quad() follows calls. No function is changed. Each gets a copy that is enclosed in a *shadow* of its
# environment, where every name means our replacement, or else the followed copy of what it meant.
#
#   frame -> shadow of a namespace -> shadow of its imports -> shadow of base -+
#   frame -> mirror of a local environment -> ... ---------------------------- +-> mirror of the global environment
#     -> shadow of the attached packages -> the global environment
#
# A namespace is locked, so its shadow holds promises. A *mirror* holds active bindings, so that `<<-` reaches the
# original.

#' @include in-quad-replacements.R
NULL

new_shadow <- function(original, parent) structure(new.env(parent = parent), shadow_of = original)

is_shadowed <- function(env) {
  while (is.environment(env) && is.null(attr(env, "shadow_of"))) {
    if (identical(env, globalenv()) || identical(env, emptyenv()) || isNamespace(env)) {
      return(FALSE)
    }
    env <- parent.env(env)
  }
  is.environment(env)
}

start_engine <- function() {
  if (!is.null(engine$global)) {
    return(invisible())
  }
  engine$attached <- new_shadow(baseenv(), globalenv())
  engine$namespaces <- new.env()
  engine$known <- utils::hashtab("address")
  engine$originals <- utils::hashtab("address")
  engine$replaced <- utils::hashtab("identical")
  engine$machine <- quad_machine()
  engine$global <- new_shadow(globalenv(), engine$attached)
  # An interrupt must not leave it half made.
  on.exit(engine$global <- NULL)
  engine$base <- base_shadow()
  install_replacements()
  on.exit()
}

# With no `env`, they come from the search path. A promise that held a package would make saveRDS() warn.
bind_lazily <- function(shadow, env, names) {
  force(env)
  bind <- function(name) {
    delayedAssign(name, enter_quad(get(name, env %||% parent.env(globalenv()))), assign.env = shadow)
  }
  lapply(names, bind)
  shadow
}

base_methods <- function() .BaseNamespaceEnv[[".__S3MethodsTable__."]]

# R looks for the methods of its primitives as far as the caller's namespace, and then in a table that we cannot
# shadow. So each namespace's shadow has them all, with the defaults that NextMethod() must reach.
with_primitive_methods <- function(shadow) {
  bind_lazily(shadow, base_methods(), setdiff(names(base_methods()), names(shadow)))
  list2env(as.list(primitive_defaults), shadow)
}

with_constants <- function(shadow, env) {
  constants <- list(pi = parse_quads("pi"), .Machine = engine$machine)
  for (name in c("pi", ".Machine")) {
    if (identical(get(name, env), get(name, baseenv()))) assign(name, constants[[name]], shadow)
  }
  # Any code may load a namespace, and so register methods. Dispatch is the moment to catch up.
  rm(list = intersect("UseMethod", names(shadow)), envir = shadow)
  makeActiveBinding("UseMethod", synced_use_method, shadow)
  shadow
}

synced_use_method <- function() {
  if (length(loadedNamespaces()) != engine$loaded) {
    sync_shadows()
  }
  UseMethod
}

base_shadow <- function() {
  shadow <- new_shadow(.BaseNamespaceEnv, engine$global)
  bind_lazily(
    shadow,
    baseenv(),
    setdiff(names(baseenv()), c(".Last.value", ".Options", ".Device", ".Devices", "last.warning"))
  )
  # Our `$` is no primitive, so R expands the dots in `call$...`, and would fail if it found none.
  assign("...", rlang::missing_arg(), shadow)
  # With this, R takes it for the namespace, and saves only its name.
  shadow$.__NAMESPACE__. <- list2env(list(spec = c(name = "base", version = as.character(getRversion()))))
  engine$namespaces$base <- with_constants(with_own_table(shadow), baseenv())
}

with_own_table <- function(shadow) {
  shadow$.__S3MethodsTable__. <- new.env(parent = baseenv())
  sync_methods(shadow)
  shadow
}

sync_methods <- function(shadow) {
  table <- attr(shadow, "shadow_of")[[".__S3MethodsTable__."]]
  bind_lazily(shadow$.__S3MethodsTable__., table, setdiff(names(table), names(shadow$.__S3MethodsTable__.)))
  with_primitive_methods(shadow)
}

namespace_shadow <- function(namespace) {
  name <- getNamespaceName(namespace)
  if (!identical(attr(engine$namespaces[[name]], "shadow_of"), namespace)) {
    imports <- parent.env(namespace)
    outer <- bind_lazily(new_shadow(imports, engine$base), imports, names(imports))
    shadow <- bind_lazily(new_shadow(namespace, outer), namespace, names(namespace))
    # R takes it for the namespace, and saves only its name, if this is no promise.
    shadow$.__NAMESPACE__. <- namespace$.__NAMESPACE__.
    engine$namespaces[[name]] <- with_own_table(shadow)
  }
  engine$namespaces[[name]]
}

# They are held by a weak reference, which saveRDS() leaves out.
known_packages <- function() if (!is.null(engine$packages)) rlang::wref_value(engine$packages)

# Catches up with the packages that were loaded or attached, and with the global variables.
sync_shadows <- function() {
  packages <- lapply(seq_along(search())[-1], as.environment)
  # Data that is attached can change, and a package cannot.
  is_stale <- !identical(packages, known_packages()) || !all(grepl("^(package:|Autoloads$)", search()[-1]))
  counts <- c(length(loadedNamespaces()), length(base_methods()))
  if (is_stale) {
    rm(list = names(engine$attached), envir = engine$attached)
    first <- parent.env(globalenv())
    names <- setdiff(
      unlist(lapply(packages, names)),
      c(".Last.value", ".Options", ".Device", ".Devices", ".packageName")
    )
    with_constants(bind_lazily(engine$attached, NULL, names[!startsWith(names, ".__")]), first)
    engine$packages <- rlang::new_weakref(engine, packages)
  }
  if (is_stale || !identical(counts, engine$counts)) {
    with_primitive_methods(engine$attached)
    eapply(engine$namespaces, sync_methods)
    engine$counts <- counts
  }
  engine$loaded <- counts[1]
  sync_mirror(engine$global)
  engine$synced <- search_state()
}

search_state <- function() list(search(), length(globalenv()), length(base_methods()))

sync_if_changed <- function() if (!identical(engine$synced, search_state())) sync_shadows()

sync_mirror <- function(mirror) {
  env <- attr(mirror, "shadow_of")
  reflect <- function(name) {
    if (name == "...") {
      return(eval(quote(assign("...", get0("...", env, inherits = FALSE), mirror))))
    }
    follow <- function(value) {
      if (missing(value)) enter_quad(get(name, env)) else assign(name, stored_outside(value), env)
    }
    run <- function(...) enter_quad(active_function(name, env)(...))
    makeActiveBinding(name, if (bindingIsActive(name, env)) run else follow, mirror)
  }
  held <- names(mirror)
  is_own <- vapply(held, function(name) name != "..." && !bindingIsActive(name, mirror), NA)
  # Code that was evaluated in the mirror meant its new variables for the original.
  list2env(lapply(mget(held[is_own], mirror), stored_outside), env)
  wanted <- setdiff(names(env), c(".__S3MethodsTable__.", ".packageName", if (!has_dots(env)) "..."))
  rm(list = held[is_own | !held %in% wanted], envir = mirror)
  lapply(setdiff(wanted, names(mirror)), reflect)
  mirror
}

# What an active binding runs, such as a field of an R6 or a Reference Class object.
active_function <- function(name, env) followed_function(activeBindingFunction(name, env))

has_dots <- function(env) "..." %in% names(env) && eval(quote(...length()), env) > 0

# Quads keep their digits after the run. A plain double is as good as it is.
stored_outside <- function(value) if (is.function(value) || holds_quads(value)) leave_quad(value) else value

shadow_of <- function(env) {
  if (identical(env, globalenv())) {
    return(engine$global)
  }
  if (identical(env, baseenv()) || identical(env, .BaseNamespaceEnv)) {
    return(engine$base)
  }
  if (identical(env, emptyenv()) || is_shadowed(env)) {
    return(env)
  }
  if (isNamespace(env)) {
    return(namespace_shadow(env))
  }
  if (any(vapply(known_packages(), identical, NA, env))) {
    return(engine$attached)
  }
  mirror <- utils::gethash(engine$seen, env)
  if (is.null(mirror)) {
    mirror <- utils::sethash(engine$seen, env, new_shadow(env, shadow_of(parent.env(env))))
  }
  sync_mirror(mirror)
}

# Functions ------------------------------------------------------------------------------------------------------------

followed <- function(package, name) {
  start_engine()
  enter_quad(get(name, asNamespace(package)))
}

unfollowed <- function(package, name) get(name, asNamespace(package))

followed_function <- function(f) {
  known <- utils::gethash(engine$known, f) %||% if (!is.null(engine$seen)) utils::gethash(engine$seen, f)
  if (!is.null(known) || is.primitive(f)) {
    return(known %||% f)
  }
  env <- environment(f)
  if (is_shadowed(env)) {
    return(if (identical(body(f), quote(call_quad_function()))) env$.quad else f)
  }
  # A function that was saved, or sent to a worker, comes back at another address.
  replacement <- if (isNamespace(env)) utils::gethash(engine$replaced, f)
  if (!is.null(replacement)) {
    return(replacement)
  }
  copy <- copy_to_follow(f, env)
  if (isNamespace(env)) {
    remember_copy(f, copy)
  } else if (!is.null(engine$seen)) {
    utils::sethash(engine$seen, f, copy)
  }
  copy
}

remember_copy <- function(original, copy) {
  utils::sethash(engine$known, original, copy)
  utils::sethash(engine$known, copy, copy)
  utils::sethash(engine$originals, copy, original)
}

# What a function was before it was followed, or NULL if it is no copy.
original_function <- function(f) {
  env <- attr(environment(f), "shadow_of")
  if (is.null(engine$originals)) {
    NULL
  } else {
    utils::gethash(engine$originals, f) %||% if (!is.null(env)) `environment<-`(f, env)
  }
}

quad_machine <- function() {
  power <- function(exponent) bare_quads(.Call(C_combine, "^", 2, exponent))
  largest <- .Call(C_combine, "*", .Call(C_combine, "-", 2, power(-112)), power(16383))
  own <- list(eps = power(-112), neg.eps = power(-113), xmin = power(-16382), xmax = largest)
  own <- c(
    own,
    digits = 113L,
    ulp.digits = -112L,
    neg.ulp.digits = -113L,
    exponent = 15L,
    min.exp = -16382L,
    max.exp = 16384L
  )
  replace(.Machine, paste0("double.", names(own)), own)
}
