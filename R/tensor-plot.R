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

#' @importFrom graphics image
#' @export
image.quadtorch_tensor <- function(x, ...) {
  lapply(list(x, ...), check_real, "image")
  if (length(x) == 0 || (...length() == 0 && x$ndim < 2)) {
    abort("shape", "image() needs a matrix with some elements, not the shape ", shape_text(dim(x)), ".")
  }
  rlang::exec(image, plottable(x), !!!lapply(list(...), plottable))
}

# Okabe and Ito's blue and vermilion, which colour-blind readers can tell apart.
plot_colours <- c("#0072B2", "#D55E00")
