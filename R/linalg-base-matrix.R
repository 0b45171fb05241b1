# Attached after quadtorch, the Matrix package masks diag() and others with S4 generics. They get methods for tensors.

extend_matrix_generics <- function() {
  # The namespace is locked by now, so the methods are kept elsewhere.
  where <- new.env(parent = topenv())
  methods::setPackageName("quadtorch", where)
  methods::setOldClass(c("quadtorch_parameter", "quadtorch_tensor"), where = where)
  methods::setOldClass("quadtorch_qr", where = where)
  for (name in intersect(getNamespaceExports("Matrix"), getNamespaceExports(topenv()))) {
    generic <- getExportedValue("Matrix", name)
    if (methods::is(generic, "genericFunction")) {
      method <- rlang::new_function(formals(generic), call("pass_given_arguments", as.name(name)), topenv())
      class <- if (startsWith(name, "qr.")) "quadtorch_qr" else "quadtorch_tensor"
      methods::setMethod(generic, class, method, where = where)
    }
  }
}

# Calls `fun` with the arguments that the caller was given, so that the others take the defaults of `fun`.
pass_given_arguments <- function(fun) {
  frame <- parent.frame()
  given <- given_formals(names(formals(sys.function(sys.parent()))), frame)
  arguments <- rlang::set_names(lapply(given, as.name), sub("...", "", given, fixed = TRUE))
  eval(as.call(c(substitute(fun), arguments)), frame)
}
