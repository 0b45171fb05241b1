# More numbers than this are drawn as points, since their bars could not be labelled.
most_digit_bars <- 25

#' @rdname check_digits
#' @export
plot.quadtorch_digits <- function(x, ...) {
  value <- if (inherits(x$double, "error")) x$quad else x$double
  parts <- Filter(function(part) part$is_main && has_numbers(part$value) && length(part$value) > 0, value_parts(value))
  if (length(parts) == 0) {
    abort("argument", "The result holds no numbers, so there are no digits to plot.")
  }
  leaves <- values_at(value_parts(x$digits), names(parts))
  digits <- unlist(leaves, use.names = FALSE)
  usual <- list(las = 1, main = if (length(x$in_double) > 0) "Errors of functions that stayed in double are not shown")
  usual <- c(usual, font.main = 1, cex.main = 0.9)
  if (length(digits) > most_digit_bars) {
    plot_digit_points(digits, usual, ...)
  } else {
    plot_digit_bars(digits, bar_labels(leaves, names(parts)), usual, ...)
  }
  invisible(x)
}

bar_labels <- function(leaves, paths) {
  subscripts <- unlist(lapply(leaves, function(leaf) subscript_text(leaf, seq_along(leaf))))
  labels <- paste0(rep(sub("^value[$]?", "", paths), lengths(leaves)), subscripts)
  if (length(leaves) == 1 && rlang::is_named(leaves[[1]])) {
    labels <- names(leaves[[1]])
  }
  labels[!nzchar(labels)] <- "result"
  ifelse(nchar(labels) > 30, paste0("...", substring(labels, nchar(labels) - 26)), labels)
}

plot_digit_bars <- function(digits, labels, usual, ...) {
  margins <- graphics::par("mai")
  before <- graphics::par(mai = replace(margins, 2, max(graphics::strwidth(labels, "inches")) + 0.4))
  on.exit(graphics::par(before))
  is_checked <- !is.na(digits)
  right <- ifelse(is_checked, digits, 0)
  widths <- rbind(right, (digits_in_double - right) * is_checked, digits_in_double * !is_checked)
  downwards <- rev(seq_along(digits))
  colours <- c(plot_colours, "grey80")
  usual <- c(
    usual,
    list(names.arg = labels[downwards], horiz = TRUE, col = colours, border = NA, xlab = "digits", xlim = c(0, 16))
  )
  if (length(digits) < 4) {
    # Each bar takes 1.2 units. A few are kept from filling the page.
    usual$ylim <- 0.6 * length(digits) + c(-2.4, 2.4)
  }
  do.call(graphics::barplot, c(list(widths[, downwards, drop = FALSE]), utils::modifyList(usual, list(...))))
  keys <- c(TRUE, TRUE, !all(is_checked))
  legend_above(c("right", "wrong", "not checked")[keys], fill = colours[keys], border = NA, text.width = NA)
}

plot_digit_points <- function(digits, usual, ...) {
  usual <- c(
    usual,
    list(pch = 20, col = plot_colours[1], bty = "l", xlab = "element", ylab = "digits right", ylim = c(0, 16))
  )
  # Written out, the numbers would be deparsed for the axis labels.
  arguments <- c(alist(seq_along(digits), digits), utils::modifyList(usual, list(...)))
  do.call(graphics::plot, arguments)
  graphics::abline(h = digits_in_double, lty = 3, col = "grey50")
  if (anyNA(digits)) {
    graphics::points(which(is.na(digits)), numeric(sum(is.na(digits))), pch = 4, col = "grey50")
    legend_above("not checked", pch = 4, col = "grey50")
  }
}

legend_above <- function(labels, ...) {
  corners <- graphics::par("usr")
  graphics::legend(
    mean(corners[1:2]),
    corners[4],
    labels,
    xjust = 0.5,
    yjust = 0,
    horiz = TRUE,
    bty = "n",
    xpd = NA,
    ...
  )
}
