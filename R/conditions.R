# Messages are pasted, never formatted, so that a user's text stays text.

abort <- function(kind, ...) {
  class <- c(paste0("quadtorch_error_", kind), "quadtorch_error")
  stop(errorCondition(paste0(...), class = class, call = user_call()))
}

warn <- function(kind, ...) {
  class <- c(paste0("quadtorch_warning_", kind), "quadtorch_warning")
  warning(warningCondition(paste0(...), class = class, call = user_call()))
}

shape_text <- function(sizes) paste0("[", toString(sizes), "]")

warned <- new.env(parent = emptyenv())

warn_once <- function(kind, ...) {
  if (is.null(warned[[kind]])) {
    warned[[kind]] <- TRUE
    warn(kind, ..., " This warning is given once.")
  }
}

# The bridge calls these two.
abort_op <- function(kind, message, op) abort(kind, op_prefix(op), message)
warn_op <- function(kind, message, op) warn(kind, op_prefix(op), message)

op_prefix <- function(op) {
  op <- r_name(op)
  if (op == "operands") {
    return("") # It serves many functions, which the call names.
  }
  if (grepl("[", op, fixed = TRUE) || endsWith(op, "<-")) paste0("`", op, "`: ") else paste0(op, "(): ")
}

is_package_frame <- function(frame) {
  home <- environment(sys.function(frame))
  # A method made by `x$name` lives one environment below the namespace.
  identical(home, topenv()) ||
    (is.environment(home) && "self" %in% names(home) && identical(parent.env(home), topenv()))
}

# The call through which the user entered the package.
user_call <- function() {
  parents <- sys.parents()
  frame <- sys.nframe()
  # The bridge evaluates its calls in the namespace, so their parent is no frame, and their caller is just before.
  caller <- function(frame) if (parents[frame] %in% c(0, frame) && is_bridge_call(frame)) frame - 1 else parents[frame]
  while (caller(frame) > 0 && caller(frame) < frame && is_package_frame(caller(frame))) {
    frame <- caller(frame)
  }
  typed_call(frame)
}

# A frame's call, with a generic's name in place of its method's.
typed_call <- function(frame) {
  call <- sys.call(frame)
  generic <- get0(".Generic", sys.frame(frame), inherits = FALSE)
  if (is.character(generic)) {
    call[[1]] <- as.name(generic)
  }
  call
}

is_bridge_call <- function(frame) {
  deparse1(sys.call(frame)[[1]]) %in% c("abort_op", "warn_op", "as_plain_data")
}
