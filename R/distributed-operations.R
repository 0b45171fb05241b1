#' Linear algebra on a distributed matrix
#'
#' These run on the workers that hold a matrix from [distribute()], with the kernels that tensors use. They never change
#' their inputs, and long ones show their progress as [other operations][quadtorch-package] do. Beside `float128`,
#' `float64` is promoted.
#'
#' * `a %**% b` is the matrix product, and so is `a %*% b` from R 4.3 on. In `float128` it has the same bits as the
#'   product of two tensors.
#' * `solve(a, b)` solves a linear system, and `solve(a)` gives the inverse. Each pivot is the largest entry of its
#'   whole column. The factors take as much memory as `a`, and in `float128` a quarter more while they are being made.
#' * `chol(x)` gives the upper Cholesky factor, from the upper triangle of `x`.
#' * `determinant(x)` and `det(x)` are as [for a tensor][base-linalg].
#'
#' @section Accuracy and singular matrices:
#' As [for a tensor][solve.quadtorch_tensor], rows and columns are scaled by powers of two, each entry of a `float128`
#' factor is rounded once, a determinant that may be zero is checked in exact arithmetic, and a singular or nearly
#' singular matrix is an error of class `quadtorch_error_singular`. Two things differ.
#'
#' * To scale a matrix whose rows differ much in size, or which is nearly singular, the calling process fetches the
#'   exponents of all the entries, at 4 bytes each. Above 32,768 rows, where that passes 4 GB, it scales by the largest
#'   entry of each row and column instead. That can lose digits, and gives a warning of class
#'   `quadtorch_warning_precision`. Such a matrix may also need twice the usual memory for its factors.
#' * If the factors grow too much, as those of Wilkinson's matrix do, they are made again with the columns in another
#'   order, in place of rook pivoting. If three such orders fail, that is an error of class `quadtorch_error_value`.
#' @param a,x A square distributed matrix.
#' @param b The right-hand sides: a vector, a matrix or a distributed matrix on the same cluster. Without it, the
#'   inverse is returned.
#' @param tol The least reciprocal condition number to accept. `NULL` is the epsilon of the dtype.
#' @param logarithm Whether the `modulus` is the logarithm of the determinant's size.
#' @param ... Must be empty.
#' @return A product or a solution is a distributed matrix if both operands are, and otherwise a tensor. The inverse and
#'   the Cholesky factor are distributed. `determinant()` returns a list with the tensor `modulus` and the `sign`.
#' @examplesIf requireNamespace("mirai", quietly = TRUE)
#' \donttest{
#' cluster <- mirai::make_cluster(2)
#' a <- distribute(1 / quad(outer(1:12, 1:12, "+") - 1), cluster, block = 4)
#' solve(a, a %**% rep(1, 12))
#' chol(a)[12, 12]
#' det(a)
#' mirai::stop_cluster(cluster)
#' }
#' @name distributed-operations
#' @export
solve.quadtorch_distributed <- function(a, b = NULL, tol = NULL, ...) {
  check_dots_empty(...)
  check_square(a)
  if (!is.null(b)) {
    b <- as_operand(b, a, "`b`")
    if (c(dim(b), 1)[1] != nrow(a) || length(dim(b)) > 2) {
      shapes <- c(shape_text(dim(a)), shape_text(dim(b)))
      abort("shape", "Cannot solve a system of shape ", shapes[1], " for a right-hand side of shape ", shapes[2], ".")
    }
  }
  dtype <- wider_dtype(a, b %||% a)
  tolerance <- quad(check_nonnegative(tol %||% torch$finfo(dtype)$eps, "tol"))
  team <- team_of(a)
  operation(team, "solve", {
    is_narrow <- is_tensor(b) && length(b) > 0 && length(b) / nrow(a) <= a$layout$block
    narrow <- if (is_narrow) b$to(dtype)$reshape(nrow(a), -1)
    lu <- require_regular(distributed_lu(a, dtype, tolerance, narrow), tolerance)
    if (is.null(b)) {
      solve_distributed(lu, identity_like(lu$factors), is_scratch = TRUE)
    } else if (is_distributed(b)) {
      solve_distributed(lu, b)
    } else if (b$ndim == 2 && ncol(b) > a$layout$block) {
      x <- solve_distributed(lu, scattered(team, b$to(dtype), a$layout$block), is_scratch = TRUE)
      fetched(x, step = "fetching blocks")
    } else if (length(b) == 0) {
      b$to(dtype)$clone()
    } else if (!is.null(lu$solution)) {
      lu$solution$reshape(dim(b))
    } else {
      given <- scaled_sides(narrow, lu$scaling)
      unscaled_solution(solve_scaled(lu$factors, given$sides), lu$scaling, given$powers)$reshape(dim(b))
    }
  })
}

check_square <- function(a) {
  if (nrow(a) != ncol(a)) {
    abort("shape", "The matrix must be square, not of shape ", shape_text(dim(a)), ".")
  }
}

as_operand <- function(x, beside, what) {
  if (!is_distributed(x)) {
    return(as_block(x, what, beside$layout$dtype))
  }
  if (!identical(team_of(x), team_of(beside))) {
    abort("argument", "The two matrices are on different clusters.")
  }
  x
}

wider_dtype <- function(a, b) {
  dtype_of <- function(x) if (is_distributed(x)) x$layout$dtype else x$dtype
  torch$promote_types(dtype_of(a), dtype_of(b))
}

# Each entry's whole sum is made by one local product: a block of the rows of `a` meets a panel of `b`.
distributed_product <- function(a, b) {
  spread <- if (is_distributed(b)) b else a
  a <- as_operand(a, spread, "The left operand")
  b <- as_operand(b, spread, "The right operand")
  if (!all(lengths(list(dim(a), dim(b))) %in% 1:2) || rev(dim(a))[1] != dim(b)[1]) {
    abort("shape", "Cannot multiply shapes ", shape_text(dim(a)), " and ", shape_text(dim(b)), ".")
  }
  team <- team_of(spread)
  block <- spread$layout$block
  operation(team, "`%**%`", {
    if (!is_distributed(b) && (b$ndim == 1 || ncol(b) <= block)) {
      # So few columns would all go to one worker, and by way of this process.
      dtype <- wider_dtype(a, b)
      torch$cat(for_row_blocks(team, a, block, function(rows, first) rows$to(dtype) %**% b$to(dtype)))
    } else {
      left <- if (length(dim(a)) == 1) a$reshape(1, length(a)) else a
      x <- multiplied(team, left, if (is_distributed(b)) b else scattered(team, b, block))
      if (is_distributed(a) && is_distributed(b)) x else fetched(x)$reshape(c(dim(a)[-length(dim(a))], ncol(b)))
    }
  })
}

for_row_blocks <- function(team, a, block, f) {
  lapply(seq(0, by = block, length.out = ceiling(nrow(a) / block)), function(first) {
    report_progress(team, "multiplying", first / nrow(a))
    rows <- seq(first + 1, min(first + block, nrow(a)))
    values <- if (is_distributed(a)) fetched(a, rows) else picked(a, 0, rows)
    on.exit(if (is_distributed(a)) free_tensor(values))
    f(values, first)
  })
}

multiplied <- function(team, a, b) {
  x <- new_distributed(team, c(nrow(a), ncol(b)), b$layout$block, wider_dtype(a, b))
  ask(
    team,
    function(x) {
      for (k in x$own) {
        keep_panel(x, k, zero_panel(x, k))
      }
    },
    x
  )
  multiply <- function(x, b, rows, first) {
    for (k in x$own) {
      x$panels[[k]]$narrow(0, first, nrow(rows))$copy_(rows %**% b$panels[[k]]$to(rows$dtype))
    }
    free_tensor(rows)
    collect_garbage(full = FALSE)
    NULL
  }
  for_row_blocks(team, a, b$layout$block, function(rows, first) {
    ask(team, multiply, x, b, rows$to(x$layout$dtype), first)
  })
  x
}

zero_panel <- function(x, k, dtype = x$layout$dtype) {
  torch$zeros(x$layout$dim[1], length(columns_of(x, k)), dtype = dtype)
}

identity_like <- function(a) {
  mapped(a, a$layout$dtype, function(panel, columns) {
    ones <- panel$new_zeros(dim(panel))
    ones$diagonal(1 - columns[1])$fill_(1)
    ones
  })
}

#' @rdname distributed-operations
#' @export
chol.quadtorch_distributed <- function(x, ...) {
  check_dots_empty(...)
  check_square(x)
  dtype <- x$layout$dtype
  operation(team_of(x), "chol", {
    # As in the core, rows and columns whose products would underflow are lifted.
    limits <- torch$finfo(dtype)
    require_finite_panels(x, upper = TRUE)
    lift <- as.logical(diagonal_of(x) < limits$tiny / limits$eps) * precision_bits(dtype)
    upper <- function(panel, columns, lift) scaled(panel$triu(1 - columns[1]), lift, lift[columns])
    u <- mapped(x, dtype, upper, lift)
    failure <- eliminate(u, "Cholesky", finish_cholesky, update_cholesky)
    if (!is.null(failure)) {
      abort(
        "singular",
        "The matrix is not positive definite in ",
        unclass(dtype),
        ": the leading minor of order ",
        as.integer(failure),
        " is not positive.",
        precision_advice(dtype)
      )
    }
    if (all(lift == 0)) u else mapped(u, dtype, function(panel, columns, lift) scaled(panel, 0, -lift[columns]), lift)
  })
}

finish_cholesky <- function(x, k) {
  first <- offset_of(x, k)
  order <- native("panel_cholesky", panel = x$panels[[k]], first = first)
  if (order > 0) list(failure = first + order) else upper_part(x, k)
}

# In Crout's order: the block of rows beside the finished diagonal block takes its whole update at once.
update_cholesky <- function(x, k, step) substitute_panel(x$panels[[k]], NULL, step, transposed = TRUE)

diagonal_of <- function(x) torch$cat(map_panels(x, function(panel, columns) panel$diagonal(1 - columns[1])$clone()))

#' @rdname distributed-operations
#' @export
determinant.quadtorch_distributed <- function(x, logarithm = TRUE, ...) {
  check_dots_empty(...)
  check_flag(logarithm)
  check_square(x)
  dtype <- x$layout$dtype
  parts <- operation(team_of(x), "determinant", {
    lu <- distributed_lu(x, dtype, 0)
    if (lu$kind == "regular") determinant_parts(lu) else list(fraction = quad(0), power = 0)
  })
  size <- abs(parts$fraction)
  # Just under 1, the two logarithms would cancel.
  modulus <- if (!logarithm) {
    scaled(size$reshape(1, 1), max(min(parts$power, 1e5), -1e5), 0)$reshape(integer())
  } else if (parts$power == -1) {
    log(size / 2)
  } else {
    log(size) + parts$power * log(quad(2))
  }
  sign <- if (parts$fraction < 0) -1L else 1L
  structure(list(modulus = structure(modulus$to(dtype), logarithm = logarithm), sign = sign), class = "det")
}

# A fraction of a size from 1 to 2, and a power of two, so that only the result can overflow.
determinant_parts <- function(lu) {
  scaling <- lu$scaling
  swaps <- ask(team_of(lu$factors), function(x) sum(unlist(lapply(x$own, count_swaps, x = x))), lu$factors)
  is_negative <- (sum(unlist(swaps)) + is_odd(scaling$row_order) + is_odd(scaling$column_order)) %% 2 == 1
  fraction <- quad(if (is_negative) -1 else 1)$reshape(1, 1)
  power <- -sum(as.double(c(scaling$rows, scaling$columns)))
  for (pivots in quad(lu$pivots)$unsqueeze(1)$split(4096)) {
    powers <- as.integer(exponents_of(pivots))
    fraction <- torch$cat(list(fraction, scaled(pivots, -powers, 0)))$prod()$reshape(1, 1)
    excess <- as.integer(exponents_of(fraction))
    fraction <- scaled(fraction, -excess, 0)
    power <- power + sum(powers) + excess
  }
  list(fraction = fraction$reshape(integer()), power = power)
}

count_swaps <- function(x, k) sum(as.integer(x$pivots[[k]]) != seq_along(columns_of(x, k)) - 1)

is_odd <- function(permutation) {
  odd <- FALSE
  for (i in seq_along(permutation)) {
    while (permutation[i] != i) {
      permutation[c(i, permutation[i])] <- permutation[c(permutation[i], i)]
      odd <- !odd
    }
  }
  odd
}
