# Matrix products, and sums over rows, columns and groups.
#' @include in-quad-replacements.R
NULL

replace_function("base", "%*%", function(x, y) quad_product("%*%", x, y, sys.call()))
replace_function("base", "crossprod", function(x, y = NULL, ...) quad_product("crossprod", x, y, sys.call(), ...))
replace_function("base", "tcrossprod", function(x, y = NULL, ...) quad_product("tcrossprod", x, y, sys.call(), ...))

quad_product <- function(name, x, y, call, ...) {
  original <- baseenv()[[name]]
  if (is_tensor(x) || is_tensor(y)) {
    check_dots_empty(...)
    return(matrix_product(name, x, y %||% x))
  }
  x <- enter_quad(x)
  y <- if (is.null(y) && name != "%*%") x else enter_quad(y)
  in_doubles <- function() as_typed(original(nearest_doubles(x), nearest_doubles(y), ...), call)
  if (!is_plain_operand(x, name) || !is_plain_operand(y, name)) {
    return(left_to_base(name, in_doubles(), call))
  }
  # The dimension of each operand that the product sums over.
  inner <- switch(name, `%*%` = c(2, 1), crossprod = c(1, 1), tcrossprod = c(2, 2))
  conform <- is.matrix(x) && is.matrix(y) && dim(x)[inner[1]] == dim(y)[inner[2]]
  template <- if (conform) original(emptied(x, inner[1]), emptied(y, inner[2]), ...) else in_doubles()
  if (length(x) == 0 || length(y) == 0) {
    return(template)
  }
  # The template tells whether base R took each vector for a row or a column.
  oriented <- function(x, inner, outer) {
    if (inner == 1) matrix_tensor(x, length(x) / outer, outer) else matrix_tensor(x, outer)$t()
  }
  product <- oriented(x, inner[1], nrow(template))$t() %**% oriented(y, inner[2], ncol(template))
  shaped_as(if (conform && anyNA(product)) in_doubles() else template, product)
}

# With nothing to sum over, a rehearsal takes no time.
emptied <- function(x, along) {
  names <- dimnames(x)
  if (!is.null(names)) {
    names[along] <- list(NULL)
  }
  array(0, replace(dim(x), along, 0L), names)
}

is_plain_operand <- function(x, name) {
  has_method <- function(generic, class) !is.null(utils::getS3method(generic, class, optional = TRUE, globalenv()))
  dispatches <- is.object(x) && getRversion() >= "4.3.0"
  is_any_number(x) && !isS4(x) && !(dispatches && any(outer(c(name, "matrixOps"), class(x), Vectorize(has_method))))
}

# Replaces a function such as rowSums(), and its dotted form. `along` is the dimension that is summed over.
replace_margins <- function(name, along, average) {
  totals <- function(x, template, rows, columns, drop_missing) {
    if (is.complex(x)) {
      total_of <- function(part) totals(part(x), part(template), rows, columns, drop_missing)
      return(`attributes<-`(make_complex(total_of(real_part), total_of(imaginary_part)), attributes(template)))
    }
    if (rows * columns == 0 || (!average && !is.double(x))) {
      return(template)
    }
    total <- paste0(if (drop_missing) "nan", if (average) "mean" else "sum")
    shaped_as(template, torch[[total]](matrix_tensor(x, rows, columns), along - 1L))
  }
  replace_function("base", name, function(x, na.rm = FALSE, dims = 1L) {
    x <- if (is.data.frame(x)) bare_matrix(x) else entered_numbers(x)
    template <- rehearse(baseenv()[[name]](nearest_doubles(x), na.rm, dims))
    if (!is_any_number(x)) {
      return(left_to_base(name, template))
    }
    first <- seq_len(dims)
    totals(x, template, prod(dim(x)[first]), prod(dim(x)[-first]), as.logical(na.rm)[1])
  })
  dotted <- paste0(".", name)
  replace_function("base", dotted, function(x, m, n, na.rm = FALSE) {
    x <- enter_quad(x)
    template <- rehearse(baseenv()[[dotted]](nearest_doubles(x), m, n, na.rm))
    if (is_number(x)) totals(x, template, trunc(m), trunc(n), as.logical(na.rm)[1]) else left_to_base(dotted, template)
  })
}

replace_margins("rowSums", 2L, average = FALSE)
replace_margins("colSums", 1L, average = FALSE)
replace_margins("rowMeans", 2L, average = TRUE)
replace_margins("colMeans", 1L, average = TRUE)

replace_function("base", "rowsum.default", function(x, group, reorder = TRUE, na.rm = FALSE, ...) {
  x <- enter_quad(x)
  group <- enter_quad(group)
  template <- rehearse(base::rowsum.default(nearest_doubles(x), ranks_of(group), reorder, na.rm))
  groups <- groups_of(group, reorder)
  if (!is.null(groups$labels)) {
    rownames(template) <- groups$labels
  }
  group_sums(x, template, groups$rows, na.rm)
})

replace_function("base", "rowsum.data.frame", function(x, group, reorder = TRUE, na.rm = FALSE, ...) {
  x <- enter_quad(x)
  group <- enter_quad(group)
  template <- rehearse(base::rowsum.data.frame(map_items(x, nearest_doubles), ranks_of(group), reorder, na.rm))
  groups <- groups_of(group, reorder)
  sums <- Map(group_sums, unclass(x), template, MoreArgs = list(groups$rows, na.rm))
  attributes(sums) <- attributes(template)
  if (is.null(groups$labels)) sums else structure(sums, row.names = groups$labels)
})


# The row of the result that each element adds to. Groups that are quads also need labels of their own.
groups_of <- function(group, reorder) {
  codes <- ranks_of(group)
  keys <- unique(codes)
  if (reorder) {
    keys <- sort(keys, na.last = TRUE)
  }
  labels <- if (holds_quads(group)) {
    eval(bquote(as.character(.(group)[.(match(keys, codes))])), engine$base)
  }
  list(rows = match(codes, keys), labels = labels)
}

group_sums <- function(x, template, rows, drop_missing) {
  if (!is.double(x) || length(x) == 0) {
    return(template)
  }
  values <- matrix_tensor(x, length(rows), NCOL(template))
  if (drop_missing) {
    values <- torch$where(is.na(values), 0, values)
  }
  shaped_as(template, values$new_zeros(NROW(template), NCOL(template))$index_add(0, rows - 1L, values))
}
