# What vctrs and pillar, and so tibbles and dplyr, need to know of a quadruple. ?quadruple-frames documents it.

# vctrs moves and compares the rows of a proxy, which must be plain numbers. So each quad is split into four doubles
# that sort as it does: a signed band of magnitudes, and three terms whose sum is the quad, scaled to that band. A
# complex number has four for each part.
band_bits <- 1000
# Bands are counted from below the smallest quad, so that zero has band 0 to itself.
middle_band <- 20

scaled_by_bands <- function(x, bands) {
  if (all(bands == 0)) x else .Call(C_combine, "*", x, .Call(C_combine, "^", 2, bands * band_bits))
}

split_quads <- function(x) {
  if (is.complex(x)) {
    return(c(split_quads(real_part(x)), split_quads(imaginary_part(x))))
  }
  doubles <- as.vector(nearest_doubles(x))
  signs <- sign(doubles)
  sizes <- log2(abs(doubles))
  extreme <- which(is.infinite(sizes))
  if (length(extreme) > 0) {
    signs[extreme] <- nearest_doubles(.Call(C_apply_function, "sign", gather(x, extreme)))
    magnitudes <- .Call(C_apply_function, "abs", gather(x, extreme))
    sizes[extreme] <- nearest_doubles(.Call(C_apply_function, "log2", magnitudes))
  }
  bands <- pmin.int(pmax.int(round(sizes / band_bits), 1 - middle_band), middle_band)
  rest <- scaled_by_bands(x, -replace(bands, !is.finite(sizes), 0))
  parts <- list(signs * (bands + middle_band), as.vector(nearest_doubles(rest)))
  for (term in 3:4) {
    rest <- .Call(C_combine, "-", rest, bare_quads(parts[[term - 1]], binary = TRUE))
    parts[[term]] <- replace(nearest_doubles(rest), which(sizes == Inf), 0)
  }
  if (anyNA(doubles)) lapply(parts, replace, is.na(doubles), doubles[is.na(doubles)]) else parts
}

joined_parts <- function(parts) {
  if (length(parts) == 8) {
    return(make_complex(joined_parts(parts[1:4]), joined_parts(parts[5:8])))
  }
  term <- function(index) bare_quads(parts[[index]], binary = TRUE)
  # A subtraction keeps the sign of a zero, where a sum would not.
  rest <- .Call(C_combine, "-", .Call(C_combine, "-", 0, term(3)), term(4))
  bands <- ifelse(is.finite(parts[[2]]) & parts[[2]] != 0, abs(parts[[1]]) - middle_band, 0)
  scaled_by_bands(.Call(C_combine, "-", term(2), rest), bands)
}

# The proxy of an array must have its shape, so that goes as text.
#' @rawNamespace S3method(vctrs::vec_proxy, quadruple, quadruple_proxy)
quadruple_proxy <- function(x, ...) {
  if (!is.null(attr(x, "dim"))) {
    return(array(quad_text(x, "shortest"), dim(x), dimnames(x)))
  }
  # vctrs asks for the proxy of an empty vector several times for each group of a data frame.
  parts <- if (length(x) == 0) rep(list(double()), 4 + 4 * is.complex(x)) else split_quads(quads_of(x))
  rows <- attr(x, "names") %||% .set_row_names(length(x))
  columns <- c("band", "high", "middle", "low", if (is.complex(x)) c("i_band", "i_high", "i_middle", "i_low"))
  `attributes<-`(parts, list(names = columns, row.names = rows, class = "data.frame"))
}

#' @rawNamespace S3method(vctrs::vec_restore, quadruple, quadruple_restore)
quadruple_restore <- function(x, to, ...) {
  if (!is.data.frame(x)) {
    return(quadruple(x))
  }
  labels <- .row_names_info(x, 0L)
  quads <- bare_quads(if (length(.subset2(x, 1)) == 0) vector(typeof(to)) else joined_parts(unclass(x)))
  as_quadruple(if (is.character(labels)) `names<-`(quads, labels) else quads)
}

#' @rawNamespace S3method(vctrs::vec_proxy_equal, quadruple, quadruple_keys)
#' @rawNamespace S3method(vctrs::vec_proxy_compare, quadruple, quadruple_keys)
#' @rawNamespace S3method(vctrs::vec_proxy_order, quadruple, quadruple_keys)
quadruple_keys <- function(x, ...) {
  parts <- split_quads(quads_of(x))
  columns <- lapply(seq_len(prod(dim(x)[-1])), function(column) {
    lapply(parts, `[`, (column - 1) * NROW(x) + seq_len(NROW(x)))
  })
  keys <- as.list(unlist(columns, recursive = FALSE))
  vctrs::new_data_frame(stats::setNames(keys, seq_along(keys)), NROW(x))
}

#' @rawNamespace S3method(vctrs::vec_ptype2, quadruple.quadruple, quadruple_common_type)
#' @rawNamespace S3method(vctrs::vec_ptype2, quadruple.double, quadruple_common_type)
#' @rawNamespace S3method(vctrs::vec_ptype2, quadruple.integer, quadruple_common_type)
#' @rawNamespace S3method(vctrs::vec_ptype2, quadruple.logical, quadruple_common_type)
#' @rawNamespace S3method(vctrs::vec_ptype2, double.quadruple, quadruple_common_type)
#' @rawNamespace S3method(vctrs::vec_ptype2, integer.quadruple, quadruple_common_type)
#' @rawNamespace S3method(vctrs::vec_ptype2, logical.quadruple, quadruple_common_type)
#' @rawNamespace S3method(vctrs::vec_ptype2, quadruple.complex, quadruple_common_type)
#' @rawNamespace S3method(vctrs::vec_ptype2, complex.quadruple, quadruple_common_type)
quadruple_common_type <- function(x, y, ...) {
  if (is.null(attr(x, "dim")) && is.null(attr(y, "dim"))) {
    return(as_quadruple(bare_quads(if (is.complex(x) || is.complex(y)) complex() else double())))
  }
  quadruple(vctrs::vec_ptype2(nearest_doubles(unclass(x)), nearest_doubles(unclass(y)), ...))
}

#' @rawNamespace S3method(vctrs::vec_cast, quadruple.quadruple, cast_to_quadruple)
#' @rawNamespace S3method(vctrs::vec_cast, quadruple.double, cast_to_quadruple)
#' @rawNamespace S3method(vctrs::vec_cast, quadruple.integer, cast_to_quadruple)
#' @rawNamespace S3method(vctrs::vec_cast, quadruple.logical, cast_to_quadruple)
#' @rawNamespace S3method(vctrs::vec_cast, quadruple.complex, cast_to_quadruple)
cast_to_quadruple <- function(x, to, ..., x_arg = "", to_arg = "") {
  if (is.complex(x) && !is.complex(to)) {
    vctrs::stop_incompatible_cast(x, to, x_arg = x_arg, to_arg = to_arg)
  }
  quadruple(if (is.complex(to)) complex_quads(x) else x)
}

#' @rawNamespace S3method(vctrs::vec_cast, double.quadruple, cast_from_quadruple)
#' @rawNamespace S3method(vctrs::vec_cast, integer.quadruple, cast_from_quadruple)
#' @rawNamespace S3method(vctrs::vec_cast, logical.quadruple, cast_from_quadruple)
#' @rawNamespace S3method(vctrs::vec_cast, complex.quadruple, cast_from_quadruple)
cast_from_quadruple <- function(x, to, ..., x_arg = "", to_arg = "") {
  quads <- quads_of(x)
  result <- vctrs::vec_cast(nearest_doubles(quads), to, ..., x_arg = x_arg, to_arg = to_arg)
  vctrs::maybe_lossy_cast(result, x, to, lossy = !is_typed(quads), x_arg = x_arg, to_arg = to_arg)
}

#' @rawNamespace S3method(vctrs::vec_ptype_abbr, quadruple, quadruple_abbreviation)
quadruple_abbreviation <- function(x, ...) if (is.complex(x)) "cquad" else "quad"

# Where a tibble is too wide, the column shrinks to the digits that pillar gives a double.
#' @rawNamespace S3method(pillar::pillar_shaft, quadruple, quadruple_shaft)
quadruple_shaft <- function(x, ...) {
  full <- format(x)
  short <- format(x, digits = min(getOption("pillar.sigfig", 3), quad_digits))
  pillar::new_pillar_shaft_simple(full, align = "right", min_width = max(nchar(short), 0), short_formatted = short)
}
