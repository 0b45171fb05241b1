# The chart and the tables of the performance vignette. Tables are returned as Markdown.
source("benchmarks/read.R")
# nolint start: object_usage_linter. It cannot see what read.R defines.

# Times vary from run to run, so a smaller ratio than this shows no sure winner.
sure <- 1.4

ours <- results[results$who == "quadtorch", ]
races <- merge(results[results$who != "quadtorch", ], ours, c("benchmark", "group", "work", "unit", "threads"))
races <- with(races, data.frame(benchmark, group, work, peer = who.x, ours = value.y, speed_up = value.x / value.y))
geometric_mean <- function(x) exp(mean(log(x)))

# If the benchmarks ran on several machines, each figure says on which.
machines <- unique(machine(runs$benchmark))
machine_note <- function(benchmark) {
  if (length(machines) == 1) "" else sprintf(" (machine %s)", LETTERS[match(machine(benchmark), machines)])
}

describe_machines <- function() {
  lines <- vapply(seq_along(machines), FUN.VALUE = "", function(i) {
    these <- runs[machine(runs$benchmark) == machines[i], ]
    peers <- sort(unique(unlist(strsplit(these$peers, "; "))))
    paste0(
      if (length(machines) == 1) "The machine has " else paste("Machine", LETTERS[i], "has "),
      machines[i],
      ". It ran quadtorch ",
      toString(unique(these$quadtorch)),
      " on ",
      paste(unique(range(these$date)), collapse = " to "),
      if (length(peers) > 0) paste(", beside", toString(peers)),
      "."
    )
  })
  paste(lines, collapse = "\n\n")
}

markdown <- function(table, align, caption = NULL) {
  paste(knitr::kable(table, "pipe", row.names = FALSE, align = align, caption = caption), collapse = "\n")
}

# A column for each unit that the group has, and a column of speed-ups for each peer.
group_table <- function(group, time = "milliseconds", heading = "work") {
  rows <- ours[ours$group == group, ]
  stopifnot("results.csv lacks a group" = nrow(rows) > 0)
  timed <- rows$unit == "s"
  rows$value[timed] <- rows$value[timed] * c(seconds = 1, milliseconds = 1e3, microseconds = 1e6)[[time]]
  rows$unit[timed] <- time
  raced <- races[races$group == group, ]
  cells <- rbind(
    with(rows, data.frame(work, column = unit, text = digits(value, ifelse(grepl("accuracy", unit), 3, 2)))),
    with(
      raced[order(raced$peer), ],
      data.frame(work, column = sprintf("speed-up over %s", peer), text = digits(speed_up))
    )
  )
  table <- tapply(cells$text, lapply(cells[1:2], function(x) factor(x, unique(x))), identity, default = "")
  means <- vapply(split(raced$speed_up, raced$peer), geometric_mean, 1)
  threads <- rows$threads[1]
  caption <- paste0(
    sprintf("%s, on %d %s%s.", group, threads, ngettext(threads, "thread", "threads"), machine_note(rows$benchmark[1])),
    if (length(means) > 0) {
      sprintf(
        " The geometric mean of the speed-ups is %s.",
        paste(digits(means), "over", names(means), collapse = ", and ")
      )
    }
  )
  table <- cbind(rownames(table), table)
  colnames(table)[1] <- heading
  markdown(table, c("l", rep("r", ncol(table) - 1)), caption)
}

peer_wins <- function() {
  lost <- races[races$speed_up < 1, ]
  lost <- lost[order(lost$speed_up), ]
  clear <- lost[1 / lost$speed_up >= sure, ]
  close <- lost[1 / lost$speed_up < sure, ]
  count <- sprintf("A peer was faster in %d of the %d comparisons.", nrow(lost), nrow(races))
  table <- function(rows, caption) {
    columns <- with(rows, data.frame(work, paste0(group, machine_note(benchmark)), peer, digits(1 / speed_up, 3)))
    markdown(setNames(columns, c("work", "kind", "peer", "the peer's speed-up over quadtorch")), "lllr", caption)
  }
  parts <- c(
    count,
    if (nrow(clear) > 0) table(clear, sprintf("Wins by a factor of %g or more.", sure)),
    if (nrow(close) > 0) table(close, "Narrower wins, which another run may reverse.")
  )
  paste(parts, collapse = "\n\n")
}

# The chart has a strip of dots for each group and peer, with the greatest mean speed-up at the top.
strips <- split(races$speed_up, sprintf("%s, against %s%s", races$group, races$peer, machine_note(races$benchmark)))
strips <- strips[order(vapply(strips, geometric_mean, 1))]

describe_chart <- function() {
  ranges <- vapply(strips, function(x) paste(unique(digits(range(x))), collapse = " to "), "")
  paste0("Speed-ups over peers, on a log axis. ", paste0(rev(names(strips)), ": ", rev(ranges), ".", collapse = " "))
}

draw_chart <- function() {
  colours <- c(faster = "#0072B2", slower = "#D55E00")
  speed_up <- unlist(strips)
  height <- rep(seq_along(strips), lengths(strips))
  par(cex = 0.85, las = 1)
  par(mai = c(0.7, max(strwidth(names(strips), "inches")) + 0.25, 0.4, 0.15), mgp = c(2.2, 0.6, 0))
  plot.new()
  plot.window(range(speed_up, 1 / 3, 3), c(0.5, length(strips) + 0.5), log = "x", yaxs = "i")
  rect(1 / sure, 0, sure, length(strips) + 1, col = "grey92", border = NA)
  ticks <- c(outer(c(1, 3), 10^(-3:4)))
  abline(h = seq_along(strips), v = ticks, col = "grey88")
  abline(v = 1, col = "grey30")
  points(speed_up, height, pch = 16, cex = 1.2, col = adjustcolor(colours[1 + (speed_up < 1)], 0.65))
  means <- vapply(strips, geometric_mean, 1)
  segments(means, seq_along(strips) - 0.35, y1 = seq_along(strips) + 0.35, lwd = 2)
  axis(1, ticks, sprintf("%g", ticks), lwd = 0)
  axis(2, seq_along(strips), names(strips), lwd = 0)
  title(xlab = "speed-up: the peer's time divided by quadtorch's", adj = 1)
  legend(
    grconvertX(0.98, "ndc"),
    grconvertY(1, "ndc"),
    c("quadtorch is faster  ", "the peer is faster", "geometric mean"),
    col = c(colours, "black"),
    pch = c(16, 16, 124),
    horiz = TRUE,
    xjust = 1,
    bty = "n",
    xpd = NA
  )
}
# nolint end
