# Plots of tensors. ?generics documents them.

plottable <- function(x) {
  if (!is_tensor(x)) {
    return(x)
  }
  if (x$ndim > 2) {
    abort("shape", "Can plot a vector or a matrix, and this tensor has ", x$ndim, " dimensions.")
  }
  if (x$ndim == 2) as.matrix(x$double()) else as.numeric(x$double())
}

#' @export
plot.quadtorch_tensor <- function(x, y = NULL, ..., xlab = NULL, ylab = NULL) {
  labels <- grDevices::xy.coords(
    plottable(x),
    plottable(y),
    deparse1(substitute(x)),
    if (!is.null(y)) deparse1(substitute(y))
  )
  plot(labels$x, labels$y, ..., xlab = xlab %||% labels$xlab, ylab = ylab %||% labels$ylab)
}

#' @importFrom graphics image
#' @export
image.quadtorch_tensor <- function(x, ...) rlang::exec(image, plottable(x), !!!lapply(list(...), plottable))

# Okabe and Ito's blue and vermilion, which colour-blind readers can tell apart.
plot_colours <- c("#0072B2", "#D55E00")
