# Complex arithmetic and functions inside in_quad(). ?quadruple-complex documents them.

#' @include in-quad-routines.R
NULL

are_complex_numbers <- function(values) {
  any(vapply(values, is.complex, NA)) && all(vapply(values, is_any_number, NA))
}

complex_operators <- c("+", "-", "*", "/", "^", "==", "!=")

operate_on_complex <- function(name, values, call) {
  if (length(values) == 2) {
    with_attributes_of(name, values, call)
  } else if (length(values) == 1 && name %in% c("+", "-")) {
    by_parts(values[[1]], function(part) .Call(C_apply_function, name, part))
  } else {
    in_base(name, values, call)
  }
}

# Base R's own result says which functions take complex numbers, and what attributes they keep.
complex_math <- function(name, values, call) {
  template <- rehearse(do.call(name, lapply(values, same_kinds), envir = baseenv()), call)
  place <- match("x", names(values), 1)
  z <- complex_quads(values[[place]])
  other <- if (length(values) > 1) values[-place][[1]]
  if (length(template) == 0) {
    return(template)
  }
  result <- switch(
    name,
    abs = .Call(C_complex_part, "Mod", z),
    round = rounded_parts(z, real_part(other %||% 0)),
    signif = rounded_parts(z, significant_places(z, real_part(other %||% 6))),
    cumsum = shaped_as(template, quad_tensor(by_parts(z, function(part) .Call(C_accumulate, name, part)))),
    cumprod = shaped_as(template, quad_tensor(`attributes<-`(z, NULL))$cumprod(0)),
    log = ,
    log2 = ,
    log10 = complex_logarithm(z, other %||% switch(name, log2 = 2, log10 = 10)),
    complex_function(name, z)
  )
  if (name %in% c("asin", "acos", "atan", "asinh", "acosh", "atanh")) {
    result <- on_side_of(template, result, z, everywhere = name == "acosh")
  }
  `attributes<-`(result, attributes(template))
}

complex_function <- function(name, z) {
  z <- complex_quads(`attributes<-`(z, NULL))
  shaped_as(nearest_doubles(z), torch[[name]](quad_tensor(z)))
}

complex_logarithm <- function(z, base) {
  logarithm <- complex_function("log", z)
  if (is.null(base)) logarithm else .Call(C_combine, "/", logarithm, complex_function("log", base))
}

# The core picks the side of a branch cut by the sign of a zero, as C does. R has rules of its own on the axes, and
# some versions take the other branch of acosh() in half the plane.
on_side_of <- function(template, result, z, everywhere) {
  kinds <- as.vector(same_kinds(z))
  may_differ <- everywhere | Re(kinds) == 0 | Im(kinds) == 0
  turned_part <- function(part) {
    opposes <- may_differ & sign(same_kinds(part(result))) * sign(nearest_doubles(part(template))) < 0
    .Call(C_combine, "*", part(result), ifelse(opposes %in% TRUE, -1, 1))
  }
  make_complex(turned_part(real_part), turned_part(imaginary_part))
}

rounded_parts <- function(z, places) {
  rounded <- function(part) .Call(C_combine, "round", part(z), places)
  make_complex(rounded(real_part), rounded(imaginary_part))
}

# The decimal places that leave the larger finite part this many digits.
significant_places <- quad_code(function(z, digits) {
  size_of <- function(part) ifelse(is.finite(part), abs(part), 0)
  size <- as.vector(pmax(size_of(Re(z)), size_of(Im(z))))
  rep_len(pmax(digits, 1), max(length(z), length(digits))) - 1 - floor(log10(ifelse(size > 0, size, 1)))
})

complex_summary <- function(name, z, na_rm) {
  kinds <- as.vector(unclass(same_kinds(z)))
  z <- gather(z, which(!na_rm | !is.na(kinds)))
  if (name == "prod") {
    shaped_as(if (!na_rm && any(is_missing_number(kinds))) NA else FALSE, quad_tensor(z)$prod()$reshape(1))
  } else {
    make_complex(.Call(C_summarise, name, real_part(z), FALSE), .Call(C_summarise, name, imaginary_part(z), FALSE))
  }
}

# Base R places the positions of the parts. Its code for a modulus and an argument is followed.
before_function("base", "complex", {
  length.out <- .quad$nearest_doubles(length.out) # nolint: object_name_linter. The name is base R's.
  if (missing(modulus) && missing(argument) && !(missing(real) && missing(imaginary))) {
    real <- as.double(real)
    imaginary <- as.double(imaginary)
    .quad$then(.quad$gathering_parts(real, imaginary))
    real <- seq_along(real)
    imaginary <- seq_along(imaginary)
  }
})

gathering_parts <- function(real, imaginary) {
  list(real, imaginary)
  function(positions) make_complex(gather(real, Re(positions)), gather(imaginary, Im(positions)))
}
