# The report of low_rank() and prune_channels().

#' @include nn-module.R
NULL

attach_report <- attachment("report")

# The relative distance of two outputs, gathered batch by batch.
add_error <- function(sums, found, expected) {
  flat <- function(x) flatten_all(tensors_in(x), torch$float128)
  sums$error <- sum((flat(found) - flat(expected))^2) + (sums$error %||% 0)
  sums$size <- sum(flat(expected)^2) + (sums$size %||% 0)
}

error_of <- function(sums) {
  if (is.null(sums$error)) {
    NA_real_
  } else if (sums$error == 0) {
    0
  } else {
    sqrt(sums$error / sums$size)$item()
  }
}

# With twice as many rows as unknowns, a least-squares fit has about twice the least squared error on fresh rows. With
# fewer, that factor grows without bound.
rows_per_unknown <- 2
fewest_to_measure <- 10

# Why the errors may say little about other data. `fits` has the `rows` and `unknowns` of each layer's fit.
data_shortage <- function(fits, measured) {
  ratios <- vapply(fits, function(fit) fit$rows / fit$unknowns, 1)
  c(
    if (any(ratios < rows_per_unknown)) {
      worst <- fits[[which.min(ratios)]]
      paste0(
        "`",
        names(fits)[which.min(ratios)],
        "` was fitted to ",
        worst$rows,
        " rows, and needs at least ",
        rows_per_unknown * worst$unknowns,
        " to hold on others."
      )
    },
    if (measured < fewest_to_measure) {
      paste0("Measuring the errors takes at least ", fewest_to_measure, " held-out inputs, and has ", measured, ".")
    }
  )
}

with_report <- function(new, old, method, rows, overall, inputs, fits) {
  column <- function(name) unlist(lapply(rows, `[[`, name), use.names = FALSE)
  table <- as.data.frame(lapply(stats::setNames(nm = setdiff(names(rows[[1]]), "kept")), column))
  table$kept <- if (!is.null(rows[[1]]$kept)) lapply(rows, `[[`, "kept")
  measured <- length(inputs$measure$positions)
  shortage <- data_shortage(fits, measured)
  if (length(shortage) > 0) {
    warn("few_rows", "There are too few data. ", paste(shortage, collapse = " "))
  }
  totals <- list(
    method = method,
    before = parameter_count(old),
    after = parameter_count(new),
    error = error_of(overall),
    measured = measured,
    shortage = shortage
  )
  attach_report(new, structure(table, totals = totals, class = c("quadtorch_compression_report", "data.frame")))
  new
}

#' @export
print.quadtorch_compression_report <- function(x, ...) {
  totals <- attr(x, "totals")
  shown <- as.data.frame(x)
  names(shown) <- sub("parameters", "params", names(shown))
  print(shown[!names(shown) %in% c("note", "kept")], digits = 3, row.names = FALSE, ...)
  writeLines(paste0("`", x$layer, "` was left alone: ", x$note, ".")[nzchar(x$note)])
  if (!is.null(totals)) {
    count <- function(n) format(n, big.mark = ",", scientific = FALSE)
    cat(
      totals$method,
      ": from ",
      count(totals$before),
      " to ",
      count(totals$after),
      " parameters, with a relative error of ",
      format(totals$error, digits = 3),
      " in the output",
      if (!is.null(totals$measured)) paste(" on", count(totals$measured), "held-out inputs"),
      ".\n",
      sep = ""
    )
    writeLines(as.character(totals$shortage))
  }
  invisible(x)
}

#' @export
plot.quadtorch_compression_report <- function(x, ...) {
  before <- graphics::par(mfrow = c(1, 3), mar = c(4, 1 + 0.6 * max(nchar(x$layer)), 2, 1), las = 1)
  on.exit(graphics::par(before))
  bars <- function(values, ...) {
    graphics::barplot(
      values[, rev(seq_len(nrow(x))), drop = FALSE],
      names.arg = rev(x$layer),
      horiz = TRUE,
      beside = TRUE,
      border = NA,
      ...
    )
  }
  known <- function(values) rbind(replace(values, !is.finite(values), 0))
  bars(rbind(x$parameters_after, x$parameters_before), col = c(plot_colours[1], "grey75"), xlab = "parameters", ...)
  graphics::legend(
    "top",
    c("before", "after"),
    fill = c("grey75", plot_colours[1]),
    border = NA,
    bty = "n",
    horiz = TRUE,
    inset = -0.08,
    xpd = TRUE
  )
  bars(known(log10(x$condition)), col = "grey40", xlab = "log10 of the condition number", ...)
  bars(known(x$error), col = plot_colours[2], xlab = "relative error of the output", ...)
  invisible(x)
}
