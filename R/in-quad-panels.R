# The panels of integrate(): their rule, their errors and how they split.
#
# An *anchor* is a point where the integrand is likely to be singular: a finite limit, or 0. A panel that spans a large
# ratio of distances from its anchor is integrated in the logarithm of that distance, where powers are smooth.
#
# Panels are the rows of a matrix, in order. Beside its `value` and `error`, each has the `mass` of abs(f), the error
# that `rounding` alone would cause, and the values of its polynomial `at_left` and `at_right`.
#' @include in-quad-routines.R
NULL

nodes <- 64L
pieces <- 4L

# Why a panel `is_final`, if it is.
is_noisy <- 1L
is_exhausted <- 2L

# Fejer's first rule on [0, 1], which never evaluates at an end. `checks` takes the values at the nodes to the last
# Chebyshev coefficients, and `ends` to the polynomial's values at 0 and 1.
panel_rule <- function() engine$panel_rule %||% (engine$panel_rule <- fejer_rule())

fejer_rule <- quad_code(function() {
  angles <- (seq_len(nodes) - 1 / 2) / nodes
  degrees <- seq_len(nodes) - 1L
  to_coefficients <- cospi(outer(angles, degrees)) * rep(ifelse(degrees == 0L, 1, 2) / nodes, each = nodes)
  even <- degrees %% 2L == 0L
  weights <- drop(to_coefficients[, even] %*% (1 / (1 - degrees[even]^2)))
  ends <- to_coefficients %*% cbind(1, (-1)^degrees)
  list(
    nodes = sinpi(angles / 2)^2,
    weights = weights,
    sums = cbind(weights, ends, deparse.level = 0),
    checks = to_coefficients[, nodes - 0:3]
  )
})

# The anchors, the first `edges`, and the `span` of those that are finite.
integration_range <- quad_code(function(lower, upper) {
  anchors <- c(if (is.finite(lower)) lower, if (lower < 0 && upper > 0) 0, if (is.finite(upper)) upper)
  beyond <- function(end, side) end + side * max(1, 1e-8 * abs(end))
  first <- if (lower == -Inf) beyond(anchors[[1]], -1)
  last <- if (upper == Inf) beyond(anchors[[length(anchors)]], 1)
  finite <- c(first, anchors, last)
  list(
    anchors = anchors,
    edges = c(if (lower == -Inf) lower, finite, if (upper == Inf) upper),
    span = finite[[length(finite)]] - finite[[1]]
  )
})

nearest_anchors <- quad_code(function(range, x) {
  anchors <- range$anchors
  index <- rep_len(1L, length(x))
  for (i in seq_along(anchors)[-1L]) {
    index <- index + (x > anchors[[i - 1L]] / 2 + anchors[[i]] / 2)
  }
  anchors[index]
})

# Each panel as seen from its anchor: the `near` and `far` edges, their distances with signs, and its kind.
panel_shapes <- quad_code(function(range, left, right) {
  anchor <- nearest_anchors(range, left / 2 + right / 2)
  is_reversed <- right <= anchor
  near <- left
  far <- right
  if (any(is_reversed)) {
    near[is_reversed] <- right[is_reversed]
    far[is_reversed] <- left[is_reversed]
  }
  shapes <- list(anchor = anchor, is_reversed = is_reversed, near = near, far = far, from = near - anchor)
  shapes$ratio <- (far - anchor) / shapes$from
  shapes$is_infinite <- abs(far) == Inf
  shapes$is_touching <- near == anchor
  shapes$is_wide <- shapes$ratio > 4 & !shapes$is_infinite & !shapes$is_touching
  shapes
})

# The points `x` at the shares `t` of the way through each panel from its near edge, and abs(dx / dt) as `stretch`.
panel_points <- quad_code(function(shapes, t) {
  each <- function(values, is_chosen) rep(values[is_chosen], each = length(t))
  stretch <- each(shapes$far - shapes$near, TRUE)
  x <- each(shapes$near, TRUE) + t * stretch
  if (any(is_chosen <- shapes$is_wide)) {
    growth <- each(log(shapes$ratio[is_chosen]), TRUE)
    distance <- each(shapes$from, is_chosen) * exp(t * growth)
    places <- rep(is_chosen, each = length(t))
    x[places] <- each(shapes$anchor, is_chosen) + distance
    stretch[places] <- distance * growth
  }
  if (any(is_chosen <- shapes$is_infinite)) {
    distance <- each(shapes$from, is_chosen) / (1 - t)
    places <- rep(is_chosen, each = length(t))
    x[places] <- each(shapes$anchor, is_chosen) + distance
    stretch[places] <- distance / (1 - t)
  }
  list(x = x, stretch = abs(stretch))
})

measured_panels <- quad_code(function(f, range, left, right) {
  rule <- panel_rule()
  shapes <- panel_shapes(range, left, right)
  points <- panel_points(shapes, rule$nodes)
  values <- `dim<-`(f(points$x) * points$stretch, c(nodes, length(left)))
  holes <- if (!is.finite(sum(values))) panel_holes(range, shapes, points$x, values)
  values <- holes$values %||% values
  sums <- crossprod(values, rule$sums)
  mass <- drop(crossprod(abs(values), rule$weights))
  error <- rowSums(abs(crossprod(values, rule$checks))) + (holes$error %||% 0)
  stretches <- `dim<-`(panel_points(shapes, c(0, 1))$stretch, c(2L, length(left)))
  ends <- cbind(sums[, 2L] / stretches[1L, ], sums[, 3L] / stretches[2L, ])
  ends[shapes$is_reversed, ] <- ends[shapes$is_reversed, 2:1]
  # What lies between an anchor and the first node may be far more than the nodes show, the more so the deeper they are.
  width <- right - left
  if (any(is_end <- shapes$is_touching | shapes$is_infinite)) {
    depth <- abs(ifelse(shapes$is_infinite, shapes$from, width)[is_end] / range$span)
    error[is_end] <- error[is_end] * (1 + abs(log(depth)))
  }
  # A node is off by its last digit, which costs as much as f changes over that distance.
  change <- colSums(abs(values[-1L, , drop = FALSE] - values[-nodes, , drop = FALSE]))
  rounding <- .Machine$double.eps * (4 * mass + change * abs(shapes$near) / stretches[1L, ] / 4)
  is_spent <- width <= .Machine$double.eps * abs(shapes$near) * (64 + 2^18 * shapes$is_touching) |
    width < 1e-300^16 |
    shapes$is_infinite & abs(shapes$near) > 1e300^16 |
    (holes$is_final %||% FALSE)
  value <- sums[, 1L] + (holes$missing %||% 0)
  cbind(
    left,
    right,
    value,
    error,
    mass,
    rounding,
    at_left = ends[, 1L],
    at_right = ends[, 2L],
    is_final = is_spent * is_exhausted
  )
})

# Close to an anchor or far out, many a formula overflows or divides 0 by 0 where R would never have looked. There a
# value that is not finite counts as 0, with an error as large as its neighbours. Elsewhere the panel goes `missing`.
panel_holes <- quad_code(function(range, shapes, x, values) {
  is_hole <- !is.finite(values)
  distance <- abs(x - rep(shapes$anchor, each = nodes))
  is_excused <- distance < 1e-8 * range$span |
    distance > 500 * range$span |
    rep(abs(shapes$far - shapes$near) < 1e-12 * abs(shapes$near), each = nodes)
  values[is_hole] <- 0
  is_edge <- rbind(is_hole[-1L, , drop = FALSE], FALSE) | rbind(FALSE, is_hole[-nodes, , drop = FALSE])
  is_narrow <- !(shapes$is_wide | shapes$is_touching | shapes$is_infinite)
  depth <- 1 + abs(log(abs(shapes$far - shapes$anchor) / range$span))
  list(
    values = values,
    error = colSums(abs(values) * is_edge) * ifelse(is_narrow, depth, 1),
    is_final = is_narrow & colSums(is_hole) > 0,
    missing = ifelse(colSums(is_hole & !is_excused) > 0, NA_real_, 0)
  )
})

# A jump or a kink may hide between a panel's edge and its first node. Then the polynomials of the two neighbours do not
# meet, and each is charged for its own side of the gap.
panel_errors <- quad_code(function(range, panels) {
  count <- nrow(panels)
  if (count == 1L) {
    return(panels[, "error"])
  }
  mismatch <- abs(panels[-1L, "at_left"] - panels[-count, "at_right"])
  width <- panels[, "right"] - panels[, "left"]
  # A panel that is not resolved yet explains a mismatch.
  doubt <- 4 * panels[, "error"] / width
  mismatch[!is.finite(mismatch) | mismatch < doubt[-1L] + doubt[-count]] <- 0
  edge <- panels[-1L, "left"]
  # An infinite or a wide panel has its first node about as far from an edge as that is from the anchor.
  reach <- 100 * abs(edge - nearest_anchors(range, edge))
  gaps <- function(width) {
    is_less <- reach > 0 & reach < width
    width[is_less] <- reach[is_less]
    width * panel_rule()$nodes[[1]]
  }
  panels[, "error"] + c(0, mismatch * gaps(width[-1L])) + c(mismatch * gaps(width[-count]), 0)
})

# The pieces of each panel, in order.
split_panels <- quad_code(function(f, range, parents) {
  left <- parents[, "left"]
  right <- parents[, "right"]
  shapes <- panel_shapes(range, left, right)
  cuts <- `dim<-`(panel_points(shapes, seq_len(pieces - 1L) / pieces)$x, c(pieces - 1L, length(left)))
  for (i in which(shapes$is_infinite | shapes$is_touching & nearest_anchors(range, shapes$far) == shapes$anchor)) {
    cuts[, i] <- galloping_cuts(range, shapes$anchor[[i]], shapes$near[[i]], shapes$far[[i]])
  }
  cuts[, shapes$is_reversed] <- cuts[rev(seq_len(pieces - 1L)), shapes$is_reversed]
  children <- measured_panels(f, range, c(rbind(left, cuts)), c(rbind(cuts, right)))
  # A small error that splitting leaves as it was in every piece is the noise of f, as when that computes in double.
  share <- function(panels) panels[, "error"] / panels[, "mass"]
  shares <- share(children)
  is_like_noise <- shares < 1e-10 & shares > rep(share(parents), each = pieces) / 3
  is_noise <- rep(colSums(matrix(is_like_noise %in% TRUE, pieces)) == pieces, each = pieces)
  children[is_noise, "is_final"] <- is_noisy
  children
})

# A formula that cancels at an anchor, such as (1 - cos(x)) / x^2, is noisier the nearer it gets. Splitting then makes
# a small error somewhat larger, where a feature that it had uncovered would make it far larger.
are_futile <- quad_code(function(range, parents, children) {
  growth <- colSums(matrix(children[, "error"], pieces)) / parents[, "error"]
  is_touching <- parents[, "left"] %in% range$anchors | parents[, "right"] %in% range$anchors
  is_small <- parents[, "error"] > parents[, "rounding"] & parents[, "error"] < 1e-18 * parents[, "mass"]
  (is_touching & is_small & growth > 2 & growth < 1e6) %in% TRUE
})

# The cuts of a panel that reaches an anchor or infinity, from its near edge on. Each split squares its depth.
galloping_cuts <- quad_code(function(range, anchor, near, far) {
  powers <- seq_len(pieces - 1L) / (pieces - 1L)
  if (is.finite(far)) {
    distance <- far - anchor
    least <- max(2^17 * .Machine$double.eps * abs(anchor), 1e-300^16 / 2) / abs(distance)
    anchor + distance * max(min(abs(distance) / range$span, 0.1), least)^rev(powers)
  } else {
    distance <- near - anchor
    anchor + distance * min(max(abs(distance) / range$span, 10), 2 * 1e300^16 / abs(distance))^powers
  }
})

merged_panels <- quad_code(function(panels, rows, value, error) {
  first <- min(rows)
  panels[first, "right"] <- panels[max(rows), "right"]
  panels[first, c("value", "error", "mass", "rounding")] <- c(
    value,
    error,
    abs(value),
    .Machine$double.eps * abs(value)
  )
  panels[first, c("at_left", "at_right", "is_final")] <- c(NaN, NaN, is_noisy)
  panels[setdiff(seq_len(nrow(panels)), setdiff(rows, first)), , drop = FALSE]
})
