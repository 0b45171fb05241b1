# The warning that one of R's own functions has converted a quad tensor for itself. ?conversion documents it.

# R's functions that convert because the user asked, or only pass a function on. zapsmall() only counts digits.
asked_conversions <- c(
  "as.array",
  "as.matrix",
  "as.vector",
  "as.data.frame",
  "data.matrix",
  "lapply",
  "sapply",
  "vapply",
  "mapply",
  "Map",
  "do.call",
  "eval",
  "FUN",
  "zapsmall"
)

# Follows the callers outward for as long as they belong to R itself.
warn_if_coerced <- function(what = "float128 tensor") {
  parents <- sys.parents()
  frame <- sys.nframe()
  culprit <- NULL
  while (parents[frame] > 0 && parents[frame] < frame) {
    frame <- parents[frame]
    if (is_package_frame(frame)) {
      next
    }
    home <- topenv(sys.frame(frame))
    if (environmentName(home) == "graphics") {
      return(invisible())
    }
    if (environmentName(home) == "grDevices") {
      next
    }
    if (identical(sys.function(frame), utils::write.table)) {
      return(warn("precision", "A float128 tensor is written with 15 digits. Write as.character() of it to keep all."))
    }
    if (!environmentName(home) %in% c("base", "stats", "utils")) {
      break
    }
    name <- get0(".Generic", sys.frame(frame), inherits = FALSE, ifnotfound = function_name(frame, home))
    if (!name %in% asked_conversions) culprit <- name
  }
  if (!is.null(culprit) && !(what == "quadruple" && culprit %in% c("print", "plot"))) {
    warn(
      "precision",
      culprit,
      "() converts a ",
      what,
      ", and computes in double. Use ",
      if (what != "quadruple") "quadruple() of it inside ",
      "in_quad(), or convert it yourself to accept that."
    )
  }
}

# A function that was passed to another is called by the name of a formal.
function_name <- function(frame, home) {
  fun <- sys.function(frame)
  typed <- deparse1(sys.call(frame)[[1]])
  if (identical(get0(typed, home), fun)) {
    return(typed)
  }
  c(Find(function(name) identical(home[[name]], fun), getNamespaceExports(home)), "FUN")[1]
}
