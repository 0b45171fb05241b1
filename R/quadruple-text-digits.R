# The digits of quads, laid out by R's rules and by C's. These functions take bare quads, and give text with no
# attributes.

# A quad holds any decimal of this many digits, as a double holds 15.
quad_digits <- 33L
double_digits <- 15L

# Which elements are exactly a double? Base R's text of those is right to any number of digits.
is_double_exact <- function(x) {
  same <- .Call(C_combine, "==", x, bare_quads(nearest_doubles(x), binary = TRUE))
  is.na(same) | same
}

is_finite_quad <- function(x) is.finite(as.vector(same_kinds(x)))

# A finite element, rounded to `digits`, is d.ddd times 10^exponent. `figures` has the d's, less trailing zeros.
decimal_parts <- function(x, digits) {
  text <- quad_text(x, "scientific", digits - 1)
  signed <- startsWith(text, "-")
  mark <- signed + digits + (digits > 1)
  figures <- sub("(?<=.)0+$", "", sub(".", "", substr(text, 1 + signed, mark), fixed = TRUE), perl = TRUE)
  list(negative = signed & figures != "0", figures = figures, exponent = as.integer(substring(text, mark + 2)))
}

# Fixed notation can ask for more digits than a quad holds. The true ones only show how the number was rounded to
# binary. So a decimal that has ended goes on in zeros, and one that has not in blanks, where a zero would be false.
padded_fixed_text <- function(x, decimals, exponent, digits) {
  decimals <- rep_len(decimals, length(x))
  held <- max(digits, quad_digits)
  long <- exponent + 1 + decimals > held
  long[long] <- !is_double_exact(gather(x, which(long)))
  text <- character(length(x))
  text[!long] <- quad_text(gather(x, which(!long)), "fixed", decimals[!long])
  parts <- decimal_parts(gather(x, which(long)), held)
  whole <- pmax(parts$exponent + 1, 1)
  figures <- paste0(strrep("0", pmax(-parts$exponent, 0)), parts$figures)
  figures <- paste0(figures, strrep("0", pmax(whole, held + pmax(-parts$exponent, 0)) - nchar(figures)))
  # One number in a thousand has three zeros there by chance.
  filler <- ifelse(nchar(parts$figures) <= held - 3, "0", " ")
  figures <- paste0(figures, strrep(filler, whole + decimals[long] - nchar(figures)))
  text[long] <- paste0(
    ifelse(parts$negative, "-", ""),
    substr(figures, 1, whole),
    ifelse(decimals[long] == 0, "", ifelse(substr(figures, whole + 1, whole + 1) == " ", " ", ".")),
    substring(figures, whole + 1)
  )
  text
}

# R's notation: the fewest decimals that show each element to `digits`, and fixed unless scientific is narrower by
# more than `scipen`. With `common`, one choice serves all elements. NA stays NA. Unless `trim`, the
# text is padded to R's width, which can exceed that of every element.
number_text <- function(x, digits, nsmall = 0, scipen = getOption("scipen", 0), common = TRUE, trim = TRUE) {
  if (is.complex(x)) {
    return(complex_text(x, digits, nsmall, scipen, common, trim))
  }
  finite <- is_finite_quad(x)
  digits <- rep_len(digits, length(x))[finite]
  text <- character(length(x))
  text[!finite] <- quad_text(gather(x, which(!finite)), "shortest")
  if (!any(finite)) {
    return(text)
  }
  x <- gather(x, which(finite))
  parts <- decimal_parts(x, digits)
  count <- nchar(parts$figures)
  pooled <- function(values) if (common) rep(max(values), length(values)) else values

  # Rounding may carry into a power of ten that fixed notation, which keeps every whole digit, does not reach.
  whole <- pmax(parts$exponent + 1, 1)
  carried <- which(parts$figures == "1" & parts$exponent >= digits)
  whole[carried] <- nchar(quad_text(gather(x, carried), "fixed", 0)) - parts$negative[carried]

  decimals <- pooled(pmax(count - parts$exponent - 1, 0))
  fixed_width <- pooled(parts$negative + whole) + decimals + (decimals > 0)
  count <- pooled(count)
  scientific_width <- pooled(parts$negative) + count + (count > 1) + 2 + pooled(pmax(nchar(abs(parts$exponent)), 2))
  fixed <- fixed_width <= scientific_width + scipen

  shown <- character(length(x))
  shown[fixed] <- padded_fixed_text(
    gather(x, which(fixed)),
    pmax(decimals, nsmall)[fixed],
    parts$exponent[fixed],
    digits
  )
  shown[!fixed] <- quad_text(gather(x, which(!fixed)), "scientific", count[!fixed] - 1)
  zero <- parts$figures == "0"
  shown[zero] <- sub("^-", "", shown[zero])
  if (trim) {
    shown <- sub(" +$", "", shown, perl = TRUE)
  } else {
    added <- pmax(nsmall + (nsmall > 0) - decimals - (decimals > 0), 0)
    shown <- right_aligned(shown, ifelse(fixed, fixed_width + added, scientific_width))
  }
  replace(text, finite, shown)
}

right_aligned <- function(text, width) paste0(strrep(" ", pmax(width - nchar(text), 0)), text)

with_decimal_mark <- function(text, mark = getOption("OutDec")) {
  if (identical(mark, ".")) text else gsub(".", mark, text, fixed = TRUE)
}

# What as.character() gives inside in_quad().
quad_labels <- function(x) {
  typed <- as.vector(is_typed(x))
  text <- character(length(x))
  text[typed] <- as.character(as.vector(nearest_doubles(x))[typed])
  if (!all(typed)) {
    long <- number_text(gather(x, which(!typed)), quad_digits, common = FALSE)
    # Whether as.character() heeds the option OutDec depends on the version of R.
    text[!typed] <- with_decimal_mark(long, gsub("[05]", "", as.character(0.5)))
  }
  text
}

# One conversion of C's printf(), out of "f", "e", "E", "g" and "G", for finite elements. formatC()'s "fg" is "g"
# that stays in fixed notation.
printf_text <- function(x, conversion, precision, width = 0, flags = character()) {
  if (conversion %in% c("g", "G", "fg")) {
    precision <- max(precision, 1)
    exponent <- decimal_parts(x, precision)$exponent
    fixed <- conversion == "fg" | (exponent >= -4 & exponent < precision)
    text <- character(length(x))
    text[fixed] <- quad_text(gather(x, which(fixed)), "fixed", pmax(precision - 1 - exponent[fixed], 0))
    text[!fixed] <- quad_text(gather(x, which(!fixed)), "scientific", precision - 1)
    if (!"#" %in% flags) {
      text <- sub("(?:\\.0*|(\\.[0-9]*[1-9])0*)(e|$)", "\\1\\2", text, perl = TRUE)
    }
  } else {
    text <- quad_text(x, if (conversion == "f") "fixed" else "scientific", precision)
  }
  if ("#" %in% flags) {
    text <- sub("^(-?[0-9]+)(e|$)", "\\1.\\2", text)
  }
  if (conversion %in% c("E", "G")) {
    text <- toupper(text)
  }
  sign <- ifelse(startsWith(text, "-"), "-", c(intersect(c("+", " "), flags), "")[1])
  text <- sub("^-", "", text)
  room <- pmax(abs(width) - nchar(sign) - nchar(text), 0)
  if ("-" %in% flags || width < 0) {
    paste0(sign, text, strrep(" ", room))
  } else if ("0" %in% flags) {
    paste0(sign, strrep("0", room), text)
  } else {
    paste0(strrep(" ", room), sign, text)
  }
}

# Replaces the elements of `text`, which printf() made from the nearest doubles, that need a quad's digits. A typed
# number keeps base R's text while that is short, so that a tie such as 2.675 rounds as it does in double.
with_quad_digits <- function(text, x, write) {
  chosen <- which(is_finite_quad(x) & !is_double_exact(x))
  figures <- nchar(sub("^0+", "", gsub("[eE].*|[^0-9]", "", text[chosen])))
  chosen <- chosen[!is_typed(gather(x, chosen)) | figures > double_digits]
  if (length(chosen) > 0) {
    text[chosen] <- write(gather(x, chosen))
  }
  text
}
