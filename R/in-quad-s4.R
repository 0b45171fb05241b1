# S4 and Reference Classes inside in_quad(). A method is followed where we can choose it, and else it is watched.

#' @include in-quad-replacements.R
NULL

followed_s4_function <- function(f) {
  if (inherits(f, "genericFunction")) {
    return(if (f@package == "methods") f else followed_generic(f))
  }
  is_own_method <- inherits(f, "refMethodDef") &&
    (f@name == "new" || !f@refClassName %in% c("envRefClass", "refGeneratorSlot"))
  if (is_own_method || inherits(f, c("classGeneratorFunction", "activeBindingFunction"))) {
    environment(f) <- shadow_of(environment(f))
  }
  f
}

followed_generic <- function(generic) {
  function(...) {
    env <- parent.frame()
    typed <- sys.call()
    choice <- if (is_plain_generic(generic)) chosen_method(generic, typed, env)
    method <- if (!is.null(choice$method)) followed_method(choice$method, generic)
    call <- `[[<-`(choice$call %||% typed, 1, method %||% generic)
    run <- function() as_typed(.Call(C_evaluate, call, env), typed, function(raised) is.function(raised[[1]]))
    if (is.null(method)) watching(paste0(generic@generic, " (an S4 method)"), run(), choice$values) else run()
  }
}

is_plain_generic <- function(generic) inherits(generic, "standardGeneric") && !"..." %in% generic@signature

# The method for a call, the values that chose it, and the call with those in place, so that none is evaluated twice.
chosen_method <- function(generic, call, env) {
  call <- match.call(generic, call, envir = env)
  frame <- eval(`[[<-`(call, 1, rlang::new_function(formals(generic), quote(environment()), baseenv())), env)
  # R looks only at the arguments on which some method depends.
  signature <- utils::head(generic@signature, environment(generic)$.SigLength)
  given <- given_formals(signature, frame)
  values <- mget(given, frame)
  classes <- stats::setNames(rep("missing", length(signature)), signature)
  classes[given] <- vapply(values, function(value) class(value)[1], "")
  computed <- Filter(function(name) is.call(call[[name]]), given)
  call[computed] <- lapply(values[computed], quoted)
  method <- methods::selectMethod(generic@generic, classes, optional = TRUE, fdef = generic)
  list(method = method, values = values, call = call)
}

# NULL for a method that needs what only R's own dispatch puts in its frame.
followed_method <- function(method, generic) {
  original <- if (isNamespaceLoaded(generic@package)) get0(generic@generic, asNamespace(generic@package))
  used <- c(names_in(method), if (has_local(method)) names_in(body(method)[[2]][[3]]))
  needs_frame <- any(c("callNextMethod", "callGeneric", ".Generic", "standardGeneric") %in% used)
  if (inherits(method, "derivedDefaultMethod") && is.function(original) && !isS4(original)) {
    followed_function(original)
  } else if (!needs_frame) {
    shadow <- shadow_of(environment(method))
    code <- body(method)
    if (has_local(method)) {
      environment(code[[2]][[3]]) <- shadow
    }
    structure(rlang::new_function(formals(method), code, shadow), generic = generic@generic)
  }
}

# A method with more arguments than its generic is kept whole, as a function `.local` in the body of another.
has_local <- function(method) {
  code <- body(method)
  rlang::is_call(code, "{", n = 2) && rlang::is_call(code[[2]], "<-") && is.function(code[[2]][[3]])
}

# The plain doubles in an object's slots or fields, but for decimals that someone typed, as in a prototype.
slot_doubles <- function(object) {
  parts <- attributes(object)
  if (is.environment(object)) {
    fields <- as.environment(object)
    parts <- Filter(is.double, mget(Filter(function(name) !bindingIsActive(name, fields), names(fields)), fields))
  }
  doubles <- as.double(plain_doubles_in(Filter(Negate(holds_quads), parts)))
  doubles[.Call(C_combine, "==", doubles, bare_quads(doubles, binary = TRUE)) %in% TRUE]
}

# These choose their methods out of our sight.
watched_chooser <- function(name) {
  function(original) {
    force(original)
    function(...) watching(paste(name, "(an S4 method)"), original(...), list(...))
  }
}
declare_replacement("methods", "new", watched_chooser("initialize"))
declare_replacement("methods", "as", watched_chooser("as"))
