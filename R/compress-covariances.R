#' The covariances that pruning works from
#'
#' Runs the model on the data, and gives the covariance matrix of what each `Linear`, convolution and attention layer
#' takes in, or gives out. An eigenvalue near zero stands for a channel that is dead, or that the others determine.
#' [prune_channels()] chooses and refits from the inputs' matrices, and [low_rank()] factors those of the outputs.
#'
#' Each sample and position is one observation. The inputs of a convolution are the values under its kernel, in the
#' order of its flattened weight, and a grouped convolution has a matrix for each group. The inputs of a
#' `MultiheadAttention` are the results of its heads, which its last map takes. A layer that is called twice has the
#' observations of both calls.
#'
#' The sums are taken batch by batch, so memory does not grow with the data. They are taken about the first batch's
#' mean, so a large mean costs no digits. The model is run in evaluation mode and in its own dtype, and is not changed.
#' So in a float32 model, eigenvalues below about 1e-14 of the largest show only its rounding.
#' @inheritParams low_rank
#' @param dtype The dtype in which to accumulate, which is also that of the matrices.
#' @param of `"inputs"` or `"outputs"`.
#' @param center With `FALSE`, the matrices are the means of the products, with no mean taken off.
#' @return A list of tensors, named by layer. Each is `[n, n]`, or `[groups, n, n]`, and divides by one less than the
#'   number of observations, as `cov()` does. The attributes `rows` and `means` have those numbers and the means.
#'
#'   `print()` and `as.data.frame()` give each matrix's `size`, its `rows`, its `largest` and `smallest` eigenvalues,
#'   and its `rank`: how many eigenvalues stand out from the rounding of the model and of the sums. `plot()` draws each
#'   spectrum relative to its largest eigenvalue, and returns the eigenvalues invisibly.
#' @seealso `vignette("pruning")`
#' @examples
#' model <- torch$nn$Sequential(torch$nn$Linear(2, 20), torch$nn$Tanh(), torch$nn$Linear(20, 1))
#' covariances <- layer_covariances(model, torch$randn(500, 2))
#' covariances
#' covariances[["0"]]
#' plot(covariances)
#' @export
layer_covariances <- function(
  model,
  data,
  dtype = torch$float128,
  layers = NULL,
  of = "inputs",
  center = TRUE,
  batch_size = 256
) {
  check_model(model)
  dtype <- working_dtype(dtype)
  check_choice(of, c("inputs", "outputs"), "of")
  check_flag(center)
  has_matrix <- function(layer) is_affine(layer) || is_transposed(layer) || is_attention(layer)
  model <- copy_module(if (has_matrix(model)) holder_of(model) else model)
  found <- Filter(has_matrix, without_repeats(named_modules(model)))
  found <- found[unique(check_layers(layers, names(found)))]
  sums <- lapply(found, function(layer) new.env())
  watch_layers(model, calibration_source(model, data, batch_size), found, function(path, layer, inputs, y) {
    rows <- if (of == "inputs") input_rows(layer, inputs, y) else output_rows(layer, y)
    add_centred(sums[[path]], rows, if (of == "inputs") group_count(layer) else 1, dtype)
  })
  sums <- Filter(function(sum) !is.null(sum$rows), sums)
  if (length(sums) == 0) {
    abort("argument", "The model calls no Linear, convolution or attention layer to work on.")
  }
  Map(check_moments, sums, names(sums))
  rows <- vapply(sums, function(sum) sum$rows, 1)
  if (center && any(rows < 2)) {
    abort("value", "A covariance takes at least 2 observations, and `", names(which.min(rows)), "` has 1.")
  }
  structure(
    lapply(sums, covariance_of, center),
    rows = rows,
    means = lapply(sums, function(sum) (sum$origin + sum$total / sum$rows)$flatten()),
    of = of,
    rounding = vapply(sums, function(sum) sum$rounding, 1),
    class = "quadtorch_covariances"
  )
}

# Adds the rows, less an `origin` near their mean, to `sums$total` and their products to `sums$gram`, with the groups as
# a first dim. They are widened a few thousand at a time.
add_centred <- function(sums, x, groups, dtype) {
  check_real(x, "layer_covariances")
  for (part in if (length(x) > 0) x$split(max(512, 2^20 %/% ncol(x)))) {
    part <- part$to(dtype)$unflatten(1, c(groups, -1))$transpose(0, 1)
    sums$origin <- sums$origin %||% part$mean(1, keepdim = TRUE)
    part <- part - sums$origin
    sums$gram <- part$mT %**% part + (sums$gram %||% 0)
    sums$total <- part$sum(1, keepdim = TRUE) + (sums$total %||% 0)
    sums$rows <- part$size(1) + (sums$rows %||% 0)
    sums$rounding <- blur_of(x$dtype, dtype, part$size(2))
  }
}

covariance_of <- function(sums, center) {
  shift <- sums$total / sums$rows
  scatter <- sums$gram - sums$rows * (shift$mT * shift)
  mean <- sums$origin + shift
  (if (center) scatter / (sums$rows - 1) else scatter / sums$rows + mean$mT * mean)$squeeze(0)
}

# The eigenvalues of all the groups, largest first.
spectra_of <- function(x) {
  lapply(x, function(covariance) torch$linalg$eigvalsh(covariance)$flatten()$sort(descending = TRUE)$values)
}

#' @export
as.data.frame.quadtorch_covariances <- function(x, ...) {
  spectra <- spectra_of(x)
  column <- function(f, ...) unlist(Map(f, spectra, ...), use.names = FALSE)
  data.frame(
    layer = names(x),
    size = column(length),
    rows = unname(attr(x, "rows")),
    rank = column(function(values, rounding) as.integer(sum(values > rounding * max(values))), attr(x, "rounding")),
    largest = column(function(values) as.numeric(max(values)$double())),
    smallest = column(function(values) as.numeric(min(values)$double()))
  )
}

#' @export
print.quadtorch_covariances <- function(x, ...) {
  cat("Covariances of the layers' ", attr(x, "of"), ", in ", unclass(x[[1]]$dtype), ":\n", sep = "")
  print(as.data.frame(x), digits = 3, row.names = FALSE, ...)
  invisible(x)
}

#' @export
plot.quadtorch_covariances <- function(x, ...) {
  spectra <- spectra_of(x)
  # Eigenvalues that rounding has made zero or negative have no logarithm, and are left out.
  heights <- lapply(spectra, function(values) {
    as.numeric((values / max(values))$log10()$double()$nan_to_num(NaN, NaN, NaN))
  })
  colours <- grDevices::hcl.colors(length(x), "Dark 3")
  frame <- list(
    x = c(1, max(lengths(heights))),
    y = range(0, unlist(heights), na.rm = TRUE),
    type = "n",
    xlab = "eigenvalue",
    ylab = "log10 of its ratio to the largest",
    las = 1
  )
  do.call(graphics::plot, utils::modifyList(frame, list(...)))
  Map(graphics::lines, heights, col = colours, type = "o", pch = 20, cex = 0.6)
  graphics::legend("topright", names(x), col = colours, lty = 1, bty = "n", cex = 0.8, ncol = ceiling(length(x) / 15))
  invisible(spectra)
}
