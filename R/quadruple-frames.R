#' Quadruples in data frames and plots
#'
#' A [quadruple()] can be a column of a data frame or a tibble. Printing, subsetting, `rbind()`, `merge()`, `split()`,
#' `aggregate()`, `summary()` and dplyr's verbs keep its digits, and `write.csv()` writes them all. Rows are sorted,
#' grouped and joined by every bit. Base graphics and ggplot2 plot it as they would the nearest doubles.
#'
#' Some of base R does not dispatch, and sees doubles: `as.matrix()` and `unique()` of a data frame, `rbind()` where
#' the first data frame's column is a double, and `aggregate()` with a function that returns several numbers. Run those
#' in [in_quad()].
#'
#' @param x A `quadruple` vector, matrix or array.
#' @param row.names,optional,... As for [as.data.frame()].
#' @param nm The name of the column, if `x` is a vector.
#' @return A data frame whose columns are `quadruple`.
#' @examples
#' parts <- data.frame(group = c("a", "a", "b"), share = quadruple(1) / c(3, 7, 9))
#' aggregate(share ~ group, parts, sum)
#' as.data.frame(quadruple(quad(diag(2)) / 3))
#' @name quadruple-frames
#' @export
as.data.frame.quadruple <- function(x, row.names = NULL, optional = FALSE, ..., nm = deparse1(substitute(x))) {
  force(nm)
  quads <- quads_of(x)
  positions <- seq_along(quads)
  attributes(positions) <- attributes(x)[names(attributes(x)) %in% c("dim", "dimnames", "names")]
  frame <- as.data.frame(positions, row.names, optional, ...)
  frame[] <- lapply(frame, function(column) as_quadruple(gather(quads, column)))
  if (length(dim(x)) < 2 && !optional) {
    names(frame) <- nm
  }
  frame
}

#' @rawNamespace S3method(ggplot2::scale_type, quadruple, quadruple_scale_type)
quadruple_scale_type <- function(x) "continuous"

# A scale keeps its limits as doubles. Held against those with all its digits, the outermost point may be left out.
is_drawn_comparison <- function(operator, caller) {
  operator %in% comparisons && environmentName(topenv(caller)) %in% c("scales", "ggplot2", "graphics", "lattice")
}

#' @rawNamespace S3method(scales::rescale, quadruple, rescale_quadruple)
rescale_quadruple <- function(x, ...) call_on(scales::rescale, doubled(list(x, ...)))

#' @rawNamespace S3method(scales::rescale_mid, quadruple, rescale_mid_quadruple)
rescale_mid_quadruple <- function(x, ...) call_on(scales::rescale_mid, doubled(list(x, ...)))

# The default method refuses a vector with a class.
#' @importFrom graphics barplot
#' @export
barplot.quadruple <- function(height, ...) barplot(doubled(height), ...)
