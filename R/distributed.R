#' One matrix across a cluster
#'
#' `distribute()` spreads a `float128` or `float64` matrix over the workers of a cluster from `mirai::make_cluster()`,
#' so that one large system can use the memory and the cores of many machines. The blocks stay on their workers, and
#' [solve()][distributed-operations], the product, `chol()` and `determinant()` run there. Each worker needs the same
#' version of quadtorch. `vignette("parallel")` has an example, and works out how far this scales.
#'
#' A worker uses every core of its machine. If several share one, give each a part, as with
#' `parallel::clusterEvalQ(cluster, quadtorch::torch$set_num_threads(1))`.
#'
#' The matrix is cut into blocks of `block` whole columns, which are dealt out among the workers. A result can depend
#' on `block` in its last digits, but never on the number of workers.
#'
#' `dim()` and `print()` work as on any matrix. `a[rows, columns]` fetches those entries as a tensor, by positive
#' numbers or logical values. `a[]` fetches all of them, `quad(a)` does so in `float128`, and `as.matrix(a)` as
#' R's doubles. A distributed matrix cannot be changed, and has no gradients. Once R has collected it, the next
#' operation on its cluster frees its blocks.
#'
#' @section Making the blocks with a function:
#' If `x` is a function, each worker calls `x(rows, columns)` for its own blocks, and the whole matrix never sits in one
#' process. The two arguments are positions that count from 1. The function must return a matrix of `length(rows)` rows
#' and `length(columns)` columns, of the same type each time, whose values do not depend on where it runs.
#'
#' The variables that the function names travel with it, including global ones, other functions with their own
#' variables, and the functions of attached packages. What it reaches in another way, such as by `get()` or through a
#' function in a list, must be on the workers already.
#'
#' @section Faults:
#' A worker that dies, runs out of memory, lacks quadtorch or meets an error in `x` gives an error of class
#' `quadtorch_error_worker`, which names its process and host. A lack of memory also has the class
#' `quadtorch_error_memory`. No operation returns a part of its answer. After a death you need a new cluster, while
#' after any other fault, or Ctrl-C, the cluster and its matrices are as they were. The next operation first waits for
#' the workers to end the step that they were in. So that Ctrl-C in a terminal does not end local workers, their option
#' `interrupt` is set to carry on.
#'
#' mirai does not say which worker has died, so it is found by who still answers. If others on remote machines stay
#' busy for more than 4 seconds, the error lists them too, and the next operation names the one.
#'
#' A machine that drops off the network looks like a busy one. After 10 seconds without a reply, the line of progress
#' says which worker it waits for. The error comes when the operating system gives up on the connection, which by
#' default takes about 15 minutes on Linux.
#'
#' Saving a distributed matrix does not save its blocks. Loading it warns that they are gone, and using it is an error.
#' Save `a[]` instead, or a range of columns at a time.
#'
#' Other kinds of cluster are refused, since after an interrupt they can hand back the results of an earlier call.
#' @param x A matrix, as a tensor, a [quadruple] or R's numbers, or else a function that makes blocks. Doubles and
#'   integers give `float64`.
#' @param cluster A cluster from `mirai::make_cluster()`, with all of its workers connected.
#' @param dim The numbers of rows and of columns, which a function needs.
#' @param block The number of columns in a block. Wider blocks compute faster, and narrower ones share the work more
#'   evenly and take less memory. `NULL` is about a sixteenth of the columns, but from 192 to 512.
#' @return A distributed matrix.
#' @seealso [distributed-operations]
#' @examplesIf requireNamespace("mirai", quietly = TRUE)
#' \donttest{
#' cluster <- mirai::make_cluster(2)
#' hilbert <- distribute(
#'   function(rows, columns) 1 / quad(outer(rows, columns, "+") - 1),
#'   cluster,
#'   dim = c(16, 16),
#'   block = 4
#' )
#' hilbert
#' solve(hilbert)[1, 1:3]
#' mirai::stop_cluster(cluster)
#' }
#' @export
distribute <- function(x, cluster, dim = NULL, block = NULL) {
  if (missing(x)) {
    abort("argument", "The argument `x` is missing.")
  }
  if (is.function(x) && is.null(dim)) {
    abort("argument", "With a function, `dim` must give the numbers of rows and columns.")
  }
  if (!is.null(dim) && length(dim <- whole(dim, 1)) != 2) {
    abort("argument", "`dim` must be two numbers.")
  }
  if (!is.function(x)) {
    check_matrix_to_distribute(x, dim)
  }
  block <- check_count(block %||% usual_block((dim %||% dim(x))[2]), 1, name = "block")
  team <- team_for(cluster)
  operation(team, "distribute", if (is.function(x)) generated(team, x, dim, block) else scattered(team, x, block))
}

usual_block <- function(columns) 64 * min(max(round(columns / 1024), 3), 8)

check_matrix_to_distribute <- function(x, expected) {
  if (is_distributed(x)) {
    abort("argument", "`x` is distributed already.")
  }
  if (length(dim(x)) != 2 || any(dim(x) == 0)) {
    abort("shape", "`x` must be a function, or a matrix that is not empty.")
  }
  if (!is.null(expected) && any(dim(x) != expected)) {
    abort("shape", "`x` has the shape ", shape_text(dim(x)), ", and `dim` is ", shape_text(expected), ".")
  }
}

# A tensor on the CPU, of `dtype` unless it is in float128.
as_block <- function(x, what, dtype = torch$float64) {
  if (!is_tensor(x) && !is.numeric(x) && !is.logical(x) && !is.complex(x)) {
    kind <- class(if (is.array(x)) c(x) else x)[1]
    abort("argument", what, " must be numbers, not ", kind, ". Convert it with quad().")
  }
  if (!is_tensor(x)) {
    is_wide <- is_quadruple(x) || inherits(x, "mpfr")
    x <- if (is.complex(x) || is_wide) quad(x) else torch$tensor(x, dtype = torch$float64)
  }
  if (x$is_complex()) {
    abort("dtype", what, " must be real: a distributed matrix is float64 or float128.")
  }
  if (x$requires_grad && torch$is_grad_enabled()) {
    abort("autograd", what, " requires a gradient, and distributed matrices have none. Use `$detach()`.")
  }
  (if (is_quad(x)) x else x$to(dtype))$detach()$cpu()
}

# `make` gives a block from the positions of its columns.
assembled <- function(team, dim, block, make) {
  x <- new_distributed(team, dim, block)
  for (k in seq_len(block_count(x))) {
    report_progress(team, "sending blocks", (k - 1) / block_count(x))
    panel <- make(columns_of(x, k))
    ask(team, receive_panel, x, k, panel)
    x$layout$dtype <- panel$dtype
    collect_after(panel)
  }
  x
}

receive_panel <- function(x, k, panel) {
  collect_after(panel) # This reads it, so that its bytes do not stay beside it as old garbage.
  if (k %in% x$own) keep_panel(x, k, panel) else free_tensor(panel)
}

scattered <- function(team, x, block) {
  assembled(team, dim(x), block, function(columns) {
    as_block(if (is_tensor(x)) x$narrow(1, columns[1] - 1, length(columns)) else x[, columns, drop = FALSE], "`x`")
  })
}

generated <- function(team, f, dim, block) {
  x <- new_distributed(team, dim, block)
  f <- portable(f)
  dtypes <- list()
  # One block for each worker at a time, which keeps an interrupt's wait short.
  for (turn in seq_len(ceiling(block_count(x) / team$size))) {
    report_progress(team, "making blocks", (turn - 1) * team$size / block_count(x))
    dtypes <- unique(c(dtypes, Filter(Negate(is.null), ask(team, generate_panel, x, f, turn))))
    if (length(dtypes) > 1) {
      abort("dtype", "The function `x` returned blocks of both float64 and float128.")
    }
  }
  x$layout$dtype <- dtypes[[1]]
  x
}

generate_panel <- function(x, f, turn) {
  k <- x$own[turn]
  if (is.na(k)) {
    return(NULL)
  }
  shape <- c(x$layout$dim[1], length(columns_of(x, k)))
  panel <- with(torch$no_grad(), as_block(f(seq_len(shape[1]), columns_of(x, k)), "A block"))
  has_dropped_a_side <- panel$ndim < 2 && min(shape) == 1 && length(panel) == prod(shape)
  if (!has_dropped_a_side && !identical(as.integer(dim(panel)), shape)) {
    abort(
      "shape",
      "The function `x` must return a block of shape ",
      shape_text(shape),
      ", not ",
      shape_text(dim(panel)),
      "."
    )
  }
  # The function may have returned a view of something larger, or a tensor that it goes on to change.
  keep_panel(x, k, panel$new_zeros(shape)$copy_(panel$reshape(shape)))
  panel <- x$panels[[k]]
  # The function's own temporaries may have survived collections.
  if (has_large_panels(x)) {
    collect_garbage(full = TRUE)
  }
  panel$dtype
}

# The object is an environment, whose weak reference to itself both finalizes it and is lost in a saved copy.
new_distributed <- function(team, dim, block, dtype = NULL) {
  x <- structure(new.env(parent = emptyenv()), class = "quadtorch_distributed")
  x$layout <- structure(
    list(key = as.character(next_number()), dim = as.integer(dim), block = as.integer(block), dtype = dtype),
    class = "quadtorch_layout"
  )
  x$link <- rlang::new_weakref(x, team, finalizer_for(team, x$layout$key))
  x$notice <- .External(C_load_notice)
  team$run$made <- c(team$run$made, list(x))
  x
}

# A finalizer can run in the middle of a request, so it only leaves a note for the next.
finalizer_for <- function(team, key) {
  force(team)
  force(key)
  function(x) assign(key, TRUE, team$dropped)
}

release <- function(x) if (!is.null(x)) assign(x$layout$key, TRUE, team_of(x)$dropped)

is_distributed <- function(x) inherits(x, "quadtorch_distributed")

lost_blocks <- "The blocks of this distributed matrix are gone: they stayed on its cluster when it was saved."

# The bridge calls this.
warn_of_lost_blocks <- function() warn("worker", lost_blocks)

team_of <- function(x) {
  team <- rlang::wref_value(x$link)
  if (is.null(team)) {
    abort("worker", lost_blocks)
  }
  if (team$pid != Sys.getpid()) {
    abort("unsupported", "A distributed matrix cannot be used in a forked process.")
  }
  team
}

# These three take a distributed matrix or a worker's share of one.
block_count <- function(x) ceiling(x$layout$dim[2] / x$layout$block)
offset_of <- function(x, k) (k - 1) * as.double(x$layout$block)
columns_of <- function(x, k) seq.int(offset_of(x, k) + 1, min(offset_of(x, k + 1), x$layout$dim[2]))

# Later panels take more steps of an elimination, so the deal goes back and forth.
owners_of <- function(x, size) rep_len(c(seq_len(size), rev(seq_len(size))), block_count(x))

# On a worker, a block of whole columns is a panel. A share lists them by number, with NULL for those of other workers.
share_of <- function(layout, rank, size) {
  x <- worker$shares[[layout$key]]
  if (is.null(x)) {
    x <- worker$shares[[layout$key]] <- list2env(list(layout = layout), parent = emptyenv())
    x$own <- which(owners_of(x, size) == rank)
    x$panels <- x$guards <- x$pivots <- x$row_sums <- vector("list", block_count(x))
  }
  x
}

keep_panel <- function(x, k, panel) {
  x$panels[[k]] <- panel
  NULL
}

free_shares <- function(keys) {
  for (x in mget(intersect(names(worker$shares), as.character(keys)), worker$shares)) {
    lapply(c(x$panels, x$guards, x$parts), free_tensor)
    x$backlog <- NULL
    rm(list = x$layout$key, envir = worker$shares)
    collect_after_step(x)
  }
}

# R would leave many panels uncollected, since it does not see their size.
free_tensor <- function(x) {
  if (!is.null(x)) {
    x$data <- x$new_zeros(0)
  }
  NULL
}

# Work on this many entries takes much longer than a collection of the young objects.
collected_entries <- 2e6

collect_after <- function(panel) {
  current$uncollected <- (current$uncollected %||% 0) + length(panel)
  if (current$uncollected > collected_entries) {
    current$uncollected <- 0
    collect_garbage(full = FALSE)
  }
}

has_large_panels <- function(x) x$layout$dim[1] > 2e5 / min(x$layout$block, x$layout$dim[2])

# A list of what f(panel, columns, ...) gives for each panel, in their order.
map_panels <- function(x, f, ...) {
  visit <- function(x, f, ...) {
    lapply(x$own, function(k) {
      on.exit(collect_after(x$panels[[k]]))
      f(x$panels[[k]], columns_of(x, k), ...)
    })
  }
  in_panel_order(x, ask(team_of(x), visit, x, detached(f), ...))
}

# Each worker's answer is a list, with a value for each of its panels.
in_panel_order <- function(x, answers) do.call(c, answers)[order(order(owners_of(x, length(answers))))]

# The distributed matrix whose panels are f(panel, columns, ...). They must be new tensors.
mapped <- function(x, dtype, f, ...) {
  result <- new_distributed(team_of(x), dim(x), x$layout$block, dtype)
  fill <- function(x, result, f, ...) {
    for (k in x$own) {
      keep_panel(result, k, f(x$panels[[k]], columns_of(x, k), ...))
      collect_after(x$panels[[k]])
    }
  }
  ask(team_of(x), fill, x, result, detached(f), ...)
  result
}

# Rows or columns by position from 1, which is a view if they are in a run.
picked <- function(x, dim, positions) {
  if (length(positions) > 0 && all(diff(positions) == 1)) {
    return(if (length(positions) == x$size(dim)) x else x$narrow(dim, positions[1] - 1, length(positions)))
  }
  x$index_select(dim, torch$tensor(positions - 1, dtype = torch$int64)$reshape(length(positions)))
}

# The entries as a tensor. They come about a panel at a time from each worker.
fetched <- function(x, rows = seq_len(nrow(x)), columns = seq_len(ncol(x)), step = NULL) {
  team <- team_of(x)
  result <- torch$empty(length(rows), length(columns), dtype = x$layout$dtype)
  places <- split(seq_along(columns), (columns - 1) %/% x$layout$block + 1)
  batches <- split(seq_along(places), ceiling(seq_along(places) * length(rows) / nrow(x) / team$size))
  send <- function(x, rows, wanted) {
    lapply(intersect(names(wanted), x$own), function(name) {
      k <- as.integer(name)
      list(name = name, values = picked(picked(x$panels[[k]], 1, wanted[[name]] - offset_of(x, k)), 0, rows))
    })
  }
  # The columns arrive panel by panel, and are put in order at the end.
  starts <- structure(cumsum(lengths(places)) - lengths(places), names = names(places))
  for (batch in batches) {
    if (!is.null(step)) {
      report_progress(team, step, (batch[1] - 1) / length(places))
    }
    for (piece in do.call(c, ask(team, send, x, rows, lapply(places[batch], function(at) columns[at])))) {
      result$narrow(1, starts[[piece$name]], ncol(piece$values))$copy_(piece$values)
      free_tensor(piece$values)
    }
    collect_after(result)
  }
  picked(result, 1, order(as.integer(unlist(places, use.names = FALSE))))
}

#' @export
dim.quadtorch_distributed <- function(x) x$layout$dim

#' @export
length.quadtorch_distributed <- function(x) prod(dim(x))

#' @export
`[.quadtorch_distributed` <- function(x, i, j, ..., drop = TRUE) {
  check_flag(drop)
  subscripts <- nargs() - 1 - !missing(drop)
  if (subscripts != 2 && !(subscripts <= 1 && missing(i))) {
    abort("index", "A distributed matrix takes two subscripts, as in `a[rows, columns]`.")
  }
  rows <- if (missing(i)) torch$arange(nrow(x)) else subscript_positions(i, nrow(x))
  columns <- if (missing(j)) torch$arange(ncol(x)) else subscript_positions(j, ncol(x))
  team <- team_of(x)
  values <- operation(team, "`[`", fetched(x, as.integer(rows) + 1L, as.integer(columns) + 1L, "fetching blocks"))
  if (drop) values$reshape(as.integer(c(dim(rows), dim(columns)))) else values
}

# A tensor's own rules choose them.
subscript_positions <- function(i, size) {
  if (is_tensor(i) || !(is.numeric(i) || is.logical(i)) || length(dim(i)) > 1) {
    abort("index", "A subscript of a distributed matrix must be a vector of R's numbers or logical values.")
  }
  if (any(i < 0, na.rm = TRUE)) {
    abort("index", "A subscript of a distributed matrix cannot be negative. Give the positions to keep.")
  }
  torch$arange(size)[i]
}

#' @export
as.matrix.quadtorch_distributed <- function(x, ...) as.matrix(x[], ...)

#' @export
print.quadtorch_distributed <- function(x, ...) {
  cat("<distributed ", unclass(x$layout$dtype), " matrix, ", nrow(x), " x ", ncol(x), ">\n", sep = "")
  tryCatch(
    {
      corner <- x[seq_len(min(4, nrow(x))), seq_len(min(4, ncol(x))), drop = FALSE]
      cat("Workers: ", team_of(x)$size, ". Columns in a block: ", x$layout$block, ". The top left corner:\n", sep = "")
      print(corner, ...)
    },
    quadtorch_error_worker = function(condition) cat(conditionMessage(condition), "\n", sep = "")
  )
  invisible(x)
}

#' @rawNamespace S3method(Ops, quadtorch_distributed, refuse_distributed)
#' @rawNamespace S3method(Math, quadtorch_distributed, refuse_distributed)
#' @rawNamespace S3method(Summary, quadtorch_distributed, refuse_distributed)
#' @rawNamespace S3method(as.double, quadtorch_distributed, refuse_distributed)
#' @rawNamespace S3method(cbind, quadtorch_distributed, refuse_distributed)
#' @rawNamespace S3method(rbind, quadtorch_distributed, refuse_distributed)
#' @rawNamespace S3method(mean, quadtorch_distributed, refuse_distributed)
#' @rawNamespace S3method(summary, quadtorch_distributed, refuse_distributed)
#' @rawNamespace S3method(is.na, quadtorch_distributed, refuse_distributed)
#' @rawNamespace S3method(t, quadtorch_distributed, refuse_distributed)
refuse_distributed <- function(...) {
  abort(
    "unsupported",
    "A distributed matrix works only with `[` and `%**%`, and as the first argument of solve(), chol(), determinant() ",
    "and det(). ",
    "For anything else, fetch it with `a[]` or quad(a)."
  )
}

#' @export
`[<-.quadtorch_distributed` <- function(x, ..., value) refuse_distributed()
