# A graph as a table and as a plot. ?graphs documents them.

graph_table <- function(graph) {
  outputs <- example_outputs(graph)
  shown <- function(x) {
    if (rlang::is_bare_list(x)) {
      return(paste0("list(", listed(x), ")"))
    }
    if (is_reference(x)) {
      unclass(x)
    } else if (is_plain_value(x)) {
      deparse1(x)
    } else if (inherits(x, "quadtorch_dtype")) {
      format(x)
    } else {
      "<constant>"
    }
  }
  listed <- function(values) toString(paste0(sub("(.)$", "\\1 = ", rlang::names2(values)), vapply(values, shown, "")))
  column <- function(f) vapply(records_of(graph), f, "", USE.NAMES = FALSE)
  data.frame(
    name = names(records_of(graph)),
    op = column(function(record) record$op),
    target = column(function(record) if (is.character(record$target)) record$target else "<function>"),
    args = column(function(record) listed(c(record$args, record$kwargs))),
    shape = column(function(record) {
      shape <- outputs[[record$name]]$shape
      if (is.null(shape)) NA_character_ else shape_text(unclass(shape))
    }),
    dtype = column(function(record) unclass(outputs[[record$name]]$dtype) %||% NA_character_)
  )
}

traced_graph <- function(x) {
  if (is.null(graph_of(x))) {
    abort("unsupported", "Only a traced module has a graph. See `torch$fx$symbolic_trace()`.")
  }
  graph_object(x)
}

#' @export
as.data.frame.quadtorch_graph <- function(x, ...) graph_table(state_of(x))

#' @export
as.data.frame.quadtorch_module <- function(x, ...) as.data.frame(traced_graph(x))

#' @export
plot.quadtorch_module <- function(x, ...) {
  plot(traced_graph(x), ...)
  invisible(x)
}

# The nodes run down the page. An edge that skips some bends to the left.
#' @export
plot.quadtorch_graph <- function(x, ...) {
  graph <- state_of(x)
  table <- graph_table(graph)
  count <- nrow(table)
  before <- graphics::par(mar = c(0.5, 0.5, 2, 0.5))
  on.exit(graphics::par(before))
  graphics::plot(NA, xlim = c(-1, 2.6), ylim = c(count + 0.5, 0.5), axes = FALSE, xlab = "", ylab = "", ...)
  turn <- seq(0, pi, length.out = 40)
  edges <- graph_edges(records_of(graph))
  Map(edges$input, edges$user, f = function(from, to) {
    bulge <- 1 - 1 / sqrt(to - from)
    graphics::lines(-bulge * sin(turn), (from + to) / 2 - (to - from) / 2 * cos(turn), col = "grey50")
  })
  is_layer <- table$op == "call_module"
  kinds <- replace(
    table$op,
    is_layer,
    vapply(table$target[is_layer], function(path) class_name(graph$owner$get_submodule(path)), "")
  )
  size <- min(1, graphics::par("pin")[2] / count / graphics::par("csi") / 1.1)
  graphics::points(
    rep(0, count),
    seq_len(count),
    pch = 19,
    cex = 1.4 * size,
    col = ifelse(is_layer, plot_colours[1], ifelse(startsWith(table$op, "call"), plot_colours[2], "grey30"))
  )
  graphics::text(0.08, seq_len(count), table$name, adj = 0, cex = size)
  graphics::text(
    rep(c(1, 1.8), each = count),
    seq_len(count),
    c(kinds, table$shape),
    adj = 0,
    cex = size,
    col = "grey40"
  )
  invisible(x)
}
