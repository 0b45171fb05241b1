# The compiled steps of approx(), spline(), their forms that return functions, and ecdf().
#' @include in-quad-routines.R
NULL

# For each point, the last knot that is not above it, or else the first. Unlike findInterval(),
# this takes no pass over all the knots, which would slow a function that is called for one point at a time.
knot_before <- function(points, knots) {
  count <- length(knots)
  found <- rep(1, length(points))
  for (stride in 2^rev(seq_len(ceiling(log2(max(count, 1)))) - 1)) {
    further <- pmin.int(found + stride, count)
    is_passed <- which(.Call(C_combine, "<=", gather(knots, further), points))
    found[is_passed] <- further[is_passed]
  }
  as.integer(found)
}

replace_routine(
  "ApproxTest",
  list(is_number, is_number, is_one_number, is_anything, is_anything),
  function(routine, ...) routine(...)
)

replace_routine(
  "Approx",
  c(rep(list(is_number), 3), rep(list(is_one_number), 5)),
  quad_code(function(routine, x, y, points, method, left, right, share, na_rm) {
    points <- as.double(points)
    before <- knot_before(points, x)
    after <- pmin.int(before + 1L, length(x))
    values <- if (method == 1) {
      y[before] + (y[after] - y[before]) * ((points - x[before]) / (x[after] - x[before]))
    } else if (share == 0 || share == 1) {
      y[if (share == 0) before else after]
    } else {
      y[before] * (1 - share) + y[after] * share
    }
    on_knot <- which(points == x[before])
    values[on_knot] <- y[before[on_knot]]
    values[which(points < x[1L])] <- left
    values[which(points > x[length(x)])] <- right
    replace(values, is.na(points), points[is.na(points)])
  })
)

# Cubic splines --------------------------------------------------------------------------------------------------------

# R's numbers for the conditions at the ends.
spline_methods <- c("periodic", "natural", "fmm")

# From each knot on, the spline is y + b t + c t^2 + d t^3.
replace_routine(
  "SplineCoef",
  list(function(method) is_one_number(method) && method %in% seq_along(spline_methods), is_number, is_number),
  quad_code(function(routine, method, x, y) {
    spline <- routine(method, x, y)
    spline[c("x", "y")] <- list(as.double(x), as.double(y))
    n <- length(x)
    if (n < 2L) {
      return(spline)
    }
    widths <- diff(spline$x)
    slopes <- diff(spline$y) / widths
    ends <- spline_methods[method]
    bends <- if (n == 2L) double(2L) else spline_bends(widths, slopes, ends)
    cubics <- diff(bends) / (3 * widths)
    last_slope <- slopes[n - 1L] + widths[n - 1L] * (bends[n - 1L] + 2 * bends[n]) / 3
    spline$b <- c(slopes - widths * (2 * bends[-n] + bends[-1L]) / 3, last_slope)
    spline$c <- bends
    spline$d <- c(cubics, switch(ends, periodic = cubics[1L], natural = 0, fmm = cubics[n - 1L]))
    spline
  })
)

# Half the second derivative at each of three or more knots. The equations say that the slope is continuous at the inner
# knots, and the two outer unknowns are taken out of them first.
spline_bends <- quad_code(function(widths, slopes, ends) {
  last <- length(widths)
  inner <- last - 1L
  diagonal <- 2 * (widths[-last] + widths[-1L])
  jumps <- 3 * diff(slopes)
  solved <- function(diagonal, right) solve_tridiagonal(diagonal, widths[-c(1L, last)], right)
  at_ends <- function(first, second) c(first, double(inner - 1L)) + c(double(inner - 1L), second)
  if (ends == "natural") {
    return(c(0, solved(diagonal, jumps), 0))
  }
  outer_widths <- at_ends(widths[1L], widths[last])
  if (ends == "periodic") {
    free <- solved(diagonal, jumps)
    coupled <- solved(diagonal, outer_widths)
    end <- (3 * (slopes[1L] - slopes[last]) - sum(outer_widths * free)) /
      (2 * (widths[1L] + widths[last]) - sum(outer_widths * coupled))
    return(c(end, free - end * coupled, end))
  }
  # At each end, the third derivative is that of the cubic through the nearest four points (Forsythe and others, 1977).
  change <- function(pieces, outermost) {
    second <- diff(slopes[pieces]) / (widths[pieces[-3L]] + widths[pieces[-1L]])
    3 * widths[outermost] * diff(second) / sum(widths[pieces])
  }
  changes <- if (last > 2L) c(change(1:3, 1L), change(last - 2:0, last)) else c(0, 0)
  bends <- solved(diagonal + outer_widths, jumps + at_ends(widths[1L] * changes[1L], -widths[last] * changes[2L]))
  c(bends[1L] - changes[1L], bends, bends[inner] + changes[2L])
})

# A symmetric system with a dominant diagonal, by cyclic reduction. That works on whole vectors, where elimination would
# be a loop over single numbers.
solve_tridiagonal <- quad_code(function(diagonal, beside, right) {
  n <- length(diagonal)
  if (n == 1L) {
    return(right / diagonal)
  }
  # Further equations, which stand alone, give each even unknown two neighbours.
  diagonal <- c(diagonal, 1)
  right <- c(right, 0)
  beside <- c(beside, 0, 0)
  even <- seq.int(2L, n, 2L)
  below <- beside[even - 1L] / diagonal[even - 1L]
  above <- beside[even] / diagonal[even + 1L]
  solution <- double(n + 1L)
  solution[even] <- solve_tridiagonal(
    diagonal[even] - below * beside[even - 1L] - above * beside[even],
    (-above * beside[even + 1L])[-length(even)],
    right[even] - below * right[even - 1L] - above * right[even + 1L]
  )
  odd <- seq.int(1L, n, 2L)
  solution[odd] <- (right[odd] - c(0, beside * solution)[odd] - beside[odd] * solution[odd + 1L]) / diagonal[odd]
  solution[seq_len(n)]
})

replace_routine(
  "SplineEval",
  list(is_number, is_list_of("method", "x", "y", "b", "c", "d")),
  quad_code(function(routine, points, spline) {
    points <- as.double(points)
    knots <- spline$x
    ends <- spline_methods[spline$method]
    if (ends == "periodic" && length(knots) > 1L) {
      points <- knots[1L] + (points - knots[1L]) %% (knots[length(knots)] - knots[1L])
    }
    piece <- knot_before(points, knots)
    t <- points - knots[piece]
    cubic <- spline$d[piece]
    if (ends == "natural") {
      cubic[which(t < 0)] <- 0
    }
    spline$y[piece] + t * (spline$b[piece] + t * (spline$c[piece] + t * cubic))
  })
)

# Shrinks the slopes at the knots until each piece is monotone (Fritsch and Carlson, 1980).
replace_routine(
  "monoFC_m",
  list(is_number, is_number),
  quad_code(function(routine, slopes, secants) {
    routine(slopes, secants)
    slopes <- as.double(slopes)
    for (k in seq_along(secants)) {
      if (isTRUE(secants[k] == 0)) {
        slopes[k] <- slopes[k + 1L] <- 0
        next
      }
      alpha <- slopes[k] / secants[k]
      beta <- slopes[k + 1L] / secants[k]
      left <- 2 * alpha + beta - 3
      right <- alpha + 2 * beta - 3
      if (isTRUE(left > 0 && right > 0 && alpha * (left + right) < left^2)) {
        shrinkage <- 3 / sqrt(alpha^2 + beta^2)
        slopes[k] <- slopes[k] * shrinkage
        slopes[k + 1L] <- slopes[k + 1L] * shrinkage
      }
    }
    slopes
  })
)
