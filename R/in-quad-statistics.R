# Variances and correlations. The other summaries of stats are written in R, and are followed.
#' @include in-quad-replacements.R
NULL

replace_function("stats", "var", function(x, y = NULL, na.rm = FALSE, use) {
  if (missing(use)) {
    use <- if (na.rm) "na.or.complete" else "everything"
  }
  association("var", x, y, use, "pearson", function(x, y) stats::var(x, y, use = use))
})

replace_function("stats", "cov", function(x, y = NULL, use = "everything", method = association_methods) {
  method <- match.arg(method)
  association("cov", x, y, use, method, function(x, y) stats::cov(x, y, use, method))
})

replace_function("stats", "cor", function(x, y = NULL, use = "everything", method = association_methods) {
  method <- match.arg(method)
  association("cor", x, y, use, method, function(x, y) stats::cor(x, y, use, method))
})

association_methods <- c("pearson", "kendall", "spearman")

association <- function(name, x, y, use, method, original) {
  call <- sys.call(sys.parent())
  given <- lapply(list(x, y), function(x) if (is.data.frame(x)) bare_matrix(x) else enter_quad(x))
  by_base <- function(to_doubles) rehearse(original(to_doubles(given[[1]]), to_doubles(given[[2]])), call)
  if (!is_number(given[[1]]) || !(is.null(y) || is_number(given[[2]]))) {
    return(left_to_base(name, by_base(nearest_doubles), call))
  }
  # A correlation warns of a constant column, which ranks show exactly.
  template <- by_base(if (name == "cor") ranks_of else nearest_doubles)
  if (all(is_missing_number(template))) {
    return(template)
  }
  sides <- lapply(given[lengths(given) > 0], function(x) {
    rows <- if (is.matrix(x)) nrow(x) else length(x)
    values <- if (method == "pearson") matrix_tensor(x, rows) else matrix(unclass(ranks_of(x)), rows)
    list(values = values, absent = matrix(is.na(unclass(nearest_doubles(x))), rows))
  })
  use <- match.arg(use, c("all.obs", "complete.obs", "pairwise.complete.obs", "everything", "na.or.complete"))
  result <- association_matrix(sides, use, method, scaled = name == "cor")
  if (name == "cor" && is.null(y) && use != "pairwise.complete.obs") {
    result$diagonal()$fill_(1)
  }
  shaped_as(template, result)
}

# Columns that use the same rows are taken together, so that only pairwise deletion needs more than one product.
association_matrix <- function(sides, use, method, scaled) {
  complete <- Reduce(`&`, lapply(sides, function(side) rowSums(side$absent) == 0))
  groups <- lapply(sides, function(side) {
    columns <- seq_len(ncol(side$absent))
    if (use == "pairwise.complete.obs") {
      split(columns, vapply(columns, function(j) paste(c(0, which(side$absent[, j])), collapse = " "), ""))
    } else {
      list(if (use == "everything") which(colSums(side$absent) == 0) else columns)
    }
  })
  x <- sides[[1]]
  y <- sides[[length(sides)]]
  result <- torch$full(c(ncol(x$absent), ncol(y$absent)), NaN, dtype = torch$float128)
  for (i in Filter(length, groups[[1]])) {
    for (j in Filter(length, groups[[length(groups)]])) {
      rows <- which(if (grepl("^(pair|every)", use)) !x$absent[, i[1]] & !y$absent[, j[1]] else complete)
      if (length(rows) > 1) {
        cells <- list(
          submatrix(x$values, rows, i),
          if (length(sides) > 1 || !identical(i, j)) submatrix(y$values, rows, j)
        )
        block <- association_block(cells[[1]], cells[[2]], method, scaled)
        result$view(-1)$index_copy_(0, c(outer(j - 1L, (i - 1L) * ncol(result), "+")), block$flatten())
      }
    }
  }
  result
}

submatrix <- function(x, rows, columns) {
  if (length(rows) == nrow(x) && length(columns) == ncol(x)) {
    return(x)
  }
  if (is_tensor(x)) x$index_select(0, rows - 1L)$index_select(1, columns - 1L) else x[rows, columns, drop = FALSE]
}

# Of complete columns: tensors for Pearson's method, and else doubles in the right order. A NULL `y` stands for `x`.
association_block <- function(x, y, method, scaled) {
  if (method == "kendall") {
    # These are counts of pairs, which doubles hold exactly.
    products <- quad_tensor(stats::cov(x, y, method = "kendall"))
    squares <- function(x) quad_tensor(apply(x, 2, function(column) nrow(x)^2 - sum(rle(sort(column))$lengths^2)))
  } else {
    prepared <- function(x) centred(if (method == "spearman") quad_tensor(apply(x, 2, rank)) else x)
    x <- prepared(x)
    y <- if (!is.null(y)) prepared(y)
    products <- x$t() %**% (y %||% x)
    squares <- function(x) (x$t()$unsqueeze(1) %**% x$t()$unsqueeze(2))$flatten()
  }
  if (!scaled) {
    return(if (method == "kendall") products else products / (nrow(x) - 1))
  }
  across <- squares(x)$unsqueeze(1)
  down <- squares(y %||% x)
  # The root of the product makes a column's correlation with itself exactly 1.
  (products / torch$where(is_normal(across * down), sqrt(across * down), sqrt(across) * sqrt(down)))$clamp(-1, 1)
}

# The second pass takes out the rounding error of the mean.
centred <- function(x) {
  x <- x - x$mean(0)
  x - x$mean(0)
}
