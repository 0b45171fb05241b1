# Plots of tensors. ?generics documents them.

plottable <- function(x) {
  if (!is_tensor(x)) {
    return(x)
  }
  if (x$ndim > 2) {
    abort("shape", "Can plot a vector or a matrix, and this tensor has ", x$ndim, " dimensions.")
  }
  x <- x$to(dtype_like(x, torch$float64))
  if (x$ndim == 2) as.matrix(x) else as.vector(x)
}

#' @export
plot.quadtorch_tensor <- function(x, y = NULL, ..., xlab = NULL, ylab = NULL) {
  if (!is.null(y) && (length(y) != length(x) || !(is_tensor(y) || is.atomic(y)))) {
    abort("shape", "`y` must have a number for each of the ", length(x), " elements of `x`.")
  }
  if (!is.null(y)) {
    lapply(list(x, y), check_real, "With both `x` and `y`, plot")
  }
  labels <- grDevices::xy.coords(
    plottable(x),
    plottable(y),
    deparse1(substitute(x)),
    if (!is.null(y)) deparse1(substitute(y))
  )
  if (!any(is.finite(labels$x) & is.finite(labels$y)) && !any(c("xlim", "ylim") %in% ...names())) {
    abort("value", "There is no finite point to plot.")
  }
  plot(labels$x, labels$y, ..., xlab = xlab %||% labels$xlab, ylab = ylab %||% labels$ylab)
}

# Calls the generic of a method again on R values. Each goes by the text that was typed, which may become a label.
draw_values <- function(generic, x, ...) {
  values <- lapply(list(x, ...), plottable)
  code <- c(list(substitute(x, parent.frame())), as.list(substitute(list(...)))[-1])
  typed <- make.unique(sub("^[.][.]", "", vapply(code, deparse, "", nlines = 1)))
  call <- rlang::call2(generic, !!!stats::setNames(lapply(typed, as.name), names(values)), .ns = "graphics")
  withCallingHandlers(eval(call, stats::setNames(values, typed), baseenv()), simpleError = function(condition) {
    abort("value", generic, "() cannot draw this: ", conditionMessage(condition))
  })
}

#' @importFrom graphics barplot contour hist image lines persp points text
#' @export
image.quadtorch_tensor <- function(x, ...) {
  lapply(list(x, ...), check_real, .Generic)
  if (length(x) == 0 || (...length() == 0 && x$ndim < 2)) {
    abort("shape", .Generic, "() needs a matrix with some elements, not the shape ", shape_text(dim(x)), ".")
  }
  draw_values(.Generic, x, ...)
}
#' @export
contour.quadtorch_tensor <- image.quadtorch_tensor
#' @export
persp.quadtorch_tensor <- image.quadtorch_tensor

#' @export
points.quadtorch_tensor <- function(x, ...) draw_values(.Generic, x, ...)
#' @export
lines.quadtorch_tensor <- points.quadtorch_tensor
#' @export
text.quadtorch_tensor <- points.quadtorch_tensor
#' @export
hist.quadtorch_tensor <- points.quadtorch_tensor
#' @export
barplot.quadtorch_tensor <- function(height, ...) draw_values(.Generic, height, ...)

# Okabe and Ito's blue and vermilion, which colour-blind readers can tell apart.
plot_colours <- c("#0072B2", "#D55E00")
