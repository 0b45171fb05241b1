# The report of low_rank() and prune_channels().

# The relative distance of two outputs, gathered batch by batch.
add_error <- function(sums, found, expected) {
  flat <- function(x) flatten_all(floating_tensors(x), torch$float128)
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

with_report <- function(new, old, method, rows, overall) {
  table <- do.call(rbind, lapply(unname(rows), as.data.frame))
  totals <- list(
    method = method,
    before = parameter_count(old),
    after = parameter_count(new),
    error = error_of(overall)
  )
  assign(
    "report",
    structure(table, totals = totals, class = c("quadtorch_compression_report", "data.frame")),
    environment(new)
  )
  new
}

#' @export
print.quadtorch_compression_report <- function(x, ...) {
  totals <- attr(x, "totals")
  shown <- as.data.frame(x)
  names(shown) <- sub("parameters", "params", names(shown))
  print(shown[names(shown) != "note"], digits = 3, row.names = FALSE, ...)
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
      " in the output.\n",
      sep = ""
    )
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
