# Generics that join, reorder or summarise as base R does on vectors and matrices. ?generics documents them.

bind_tensors <- function(parts, along) {
  parts <- native("operands", tensors = unname(Filter(Negate(is.null), parts)))
  ranks <- vapply(parts, function(part) part$ndim, 1L)
  if (any(ranks > 2)) {
    abort("shape", "Can bind only vectors and matrices. Use torch$cat() for more dimensions.")
  }
  across <- 1 - along
  size <- if (any(ranks == 2)) parts[[which(ranks == 2)[1]]]$size(across) else max(lengths(parts))
  # A single number fills its row or column. Longer vectors are not recycled.
  as_slab <- function(part) {
    if (part$ndim == 2) part else (if (length(part) == 1) part$expand(size) else part)$unsqueeze(along)
  }
  torch$cat(lapply(parts, as_slab), along)
}

#' @export
cbind.quadtorch_tensor <- function(..., deparse.level = 1) bind_tensors(list(...), 1)

#' @export
rbind.quadtorch_tensor <- function(..., deparse.level = 1) bind_tensors(list(...), 0)

#' @export
rev.quadtorch_tensor <- function(x) as_column(x)$flip(0)

#' @export
rep.quadtorch_tensor <- function(x, ...) {
  unknown <- setdiff(...names(), c("", "times", "each", "length.out"))
  if (length(unknown) > 0) {
    abort("unsupported", "There is no argument `", unknown[1], "` for a tensor.")
  }
  counts <- lapply(list(...), function(count) if (is_tensor(count)) as.numeric(count$double()) else count)
  positions <- tryCatch(do.call(rep, c(list(seq_len(length(x)) - 1), counts)), error = function(condition) {
    abort("argument", conditionMessage(condition))
  })
  as_column(x)$index_select(0, array(positions))
}

#' @export
as.list.quadtorch_tensor <- function(x, ...) as_column(x)$unbind()

#' @export
sort.quadtorch_tensor <- function(x, decreasing = FALSE, na.last = NA, ...) {
  check_dots_empty(...)
  # fivenum() adds the sorted values in pairs, and sums of narrow integers would wrap.
  x <- as_column(if (is_called_by(stats::fivenum)) as_reals(x) else x)
  sorted <- without_missing(x, TRUE)
  sorted <- if (x$is_complex()) {
    sorted$index_select(0, array(order(sorted, decreasing = check_flag(decreasing)) - 1))
  } else {
    sorted$sort(descending = decreasing)$values
  }
  if (identical(na.last, NA)) {
    return(sorted)
  }
  torch$cat(if (check_flag(na.last)) list(sorted, x[x$isnan()]) else list(x[x$isnan()], sorted))
}

#' @rawNamespace S3method(is.unsorted, quadtorch_tensor, is_unsorted_tensor)
is_unsorted_tensor <- function(x, na.rm = FALSE, strictly = FALSE) {
  # Base R has dealt with NaNs before it comes here.
  if (x$is_complex()) {
    return(is.unsorted(xtfrm(x), strictly = strictly))
  }
  x <- as_column(x)
  count <- max(length(x) - 1, 0)
  before <- x$narrow(0, 0, count)
  after <- x$narrow(0, length(x) - count, count)
  (if (check_flag(strictly)) before >= after else before > after)$any()$item()
}

# order() and rank() then tell apart quads that round to one double.
#' @export
xtfrm.quadtorch_tensor <- function(x) {
  if (x$is_complex()) {
    # As in base R, the real parts decide, and then the imaginary ones.
    return(xtfrm(torch$tensor(array(xtfrm(x$real)), torch$float128) * length(x) + xtfrm(x$imag)))
  }
  replace(as.numeric(as_column(x)$unique(return_inverse = TRUE)[[2]]), as.logical(x$isnan()), NA)
}

#' @export
duplicated.quadtorch_tensor <- function(x, incomparables = FALSE, ...) {
  unknown <- setdiff(c(if (!isFALSE(incomparables)) "incomparables", ...names()), c("", "fromLast", "nmax"))
  if (length(unknown) > 0) {
    abort("unsupported", "There is no argument `", unknown[1], "` for a tensor.")
  }
  codes <- xtfrm(x)
  as.vector(duplicated(if (x$ndim > 1) array(codes, dim(x)) else codes, ...))
}

# factor() and table() build on this.
#' @export
unique.quadtorch_tensor <- function(x, incomparables = FALSE, ...) {
  kept <- which(!duplicated(x, incomparables, ...))
  (if (x$ndim == 0) x$reshape(1) else x)$index_select(0, array(kept - 1))
}

#' @export
diff.quadtorch_tensor <- function(x, lag = 1, differences = 1, ...) {
  check_dots_empty(...)
  check_count(lag, 1, Inf)
  check_count(differences, 1, Inf)
  if (x$ndim != 2) {
    x <- as_column(x)
  }
  # Differences of narrow integers would wrap.
  if (!is_inexact(x)) {
    x <- x$long()
  }
  for (pass in seq_len(min(differences, x$size(0)))) {
    count <- max(0, x$size(0) - lag)
    x <- x$narrow(0, x$size(0) - count, count) - x$narrow(0, 0, count)
  }
  x
}

#' @importFrom stats na.omit
#' @export
na.omit.quadtorch_tensor <- function(object, ...) {
  check_dots_empty(...)
  if (object$ndim > 2) {
    abort("shape", "Can omit only the elements of a vector or the rows of a matrix.")
  }
  if (object$ndim == 2) object[!object$isnan()$any(1)] else without_missing(object, TRUE)
}

#' @importFrom stats na.exclude
#' @export
na.exclude.quadtorch_tensor <- na.omit.quadtorch_tensor

# Statistics of integers are doubles, as in R.
as_reals <- function(x) if (is_inexact(x)) x else x$double()

#' @importFrom stats median
#' @export
median.quadtorch_tensor <- function(x, na.rm = FALSE, ...) {
  check_dots_empty(...)
  x <- as_reals(without_missing(check_real(x, "median"), na.rm))
  if (length(x) == 0) x$mean() else x$quantile(0.5)
}

#' @importFrom stats weighted.mean
#' @export
weighted.mean.quadtorch_tensor <- function(x, w, ...) {
  if (!missing(w) && length(w) != length(x)) {
    abort("shape", "`w` must have a weight for each of the ", length(x), " elements of `x`, and has ", length(w), ".")
  }
  utils::getS3method("weighted.mean", "default")(as_reals(x), w, ...)
}

#' @importFrom stats quantile
#' @export
quantile.quadtorch_tensor <- function(x, probs = seq(0, 1, 0.25), na.rm = FALSE, names = FALSE, ...) {
  check_dots_empty(...)
  if (check_flag(names)) {
    abort("unsupported", "A tensor has no names.")
  }
  as_reals(without_missing(x, na.rm))$quantile(probs)
}

#' @export
isSymmetric.quadtorch_tensor <- function(object, tol = NULL, ...) {
  check_dots_empty(...)
  check_nonnegative(tol %||% 0, "tol")
  # all.equal() takes differences of small numbers as absolute, so the scale comes off first.
  size <- if (length(object) > 0) max(abs(as_reals(object$detach())$nan_to_num(0, 0, 0))) else 0
  scaled <- if (size > 0 && size < 1) object / size else object
  object$ndim == 2 &&
    isTRUE(all.equal(scaled, scaled$t()$conj(), tolerance = tol %||% (100 * comparison_epsilon(object))))
}

#' @export
summary.quadtorch_tensor <- function(object, ..., digits = NULL, maxsum = NULL) {
  # A data frame passes `maxsum` for its factors.
  check_dots_empty(...)
  x <- as_reals(without_missing(check_real(object, "summary")$detach(), TRUE))
  quartiles <- if (length(x) == 0) x$mean()$expand(5) else x$quantile(0:4 / 4)
  exact <- joined(list(quartiles, x$mean()))
  figures <- as.numeric(exact$double())[c(1:3, 6, 4:5)]
  if (is_quad(x) && any(is.finite(exact) & exact != 0 & (is.infinite(exact$double()) | exact$double() == 0))) {
    warn("precision", "summary() gives doubles, and these figures pass their range. Use quantile() and mean().")
  }
  if (!is.null(digits)) {
    figures <- signif(figures, check_count(digits, 1))
  }
  names(figures) <- c("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")
  if (length(x) < length(object)) {
    figures["NA's"] <- length(object) - length(x)
  }
  structure(figures, class = c("summaryDefault", "table"))
}
