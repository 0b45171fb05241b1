#' Kolmogorov-Arnold layers
#'
#' A dense layer multiplies each input by a number that it learns. A Kolmogorov-Arnold layer learns a whole function of
#' one variable for each pair of an input and an output, and each output is the sum of its functions. Leading dims of
#' the input are a batch. `basis` says what the functions are made of:
#'
#' * `"cosine"`: the sum over `k` of `amplitudes[o, i, k] * cos(ks[k] * x + phis[o, i, k])`.
#' * `"bspline"`: `base_weight[o, i] * silu(x) + spline_weight[o, i] * spline(x)`, as in Liu and others (2024), "KAN:
#'   Kolmogorov-Arnold Networks". The spline is the sum of `coefficients[o, i, k]` times the `k`th B-spline of degree
#'   `spline_order`. `grid_range` is cut into `grid_size` equal intervals, and `spline_order` more lie on each side,
#'   where the spline falls to 0. So there are `grid_size + spline_order` coefficients for each function. They start
#'   normal with a deviation of 0.1, `spline_weight` starts at 1, and `base_weight` by Xavier's uniform rule.
#'
#' The buffer `knots` has a row for each input. Training does not move the knots, so scale the inputs to `grid_range`.
#' @seealso [layers], and [functional] for `kan()` and `bspline_basis()`
#' @eval op_docs("kan")
#' @examples
#' torch$manual_seed(1)
#' layer <- torch$nn$KAN(1, 1, basis = "bspline", grid_size = 8)
#' x <- torch$linspace(-1, 1, 50)$unsqueeze(1)
#' optimizer <- torch$optim$Adam(layer$parameters(), 0.1)
#' for (step in 1:100) {
#'   optimizer$zero_grad()
#'   loss <- mean((layer(x) - sin(4 * x))^2)
#'   loss$backward()
#'   optimizer$step()
#' }
#' loss$item()
#' torch$manual_seed(NULL)
#' @include nn-layer-types.R
NULL

help_page("kan")
page_arguments(
  in_features = "This is the size of the input's last dimension.",
  out_features = "This is the size of the result's last dimension.",
  ks = "These are the frequencies of the cosines. One number `n` stands for `1:n`.",
  dtype = "This is the [dtype][dtypes] of the layer, or a [policy][policies].",
  basis = "This is `\"cosine\"` or `\"bspline\"`.",
  grid_size = "This is the number of equal intervals that `grid_range` is cut into.",
  spline_order = "This is the degree of the B-splines, which is 3 for cubic ones.",
  grid_range = "These are the two ends of the range that the inputs should lie in."
)

add_cosines <- function(self, ks) {
  ks <- torch$tensor(if (length(ks) == 1) seq_len(whole(ks, 1)) else ks, dtype = variable_dtype(self))
  shape <- c(self$out_features, self$in_features, length(ks))
  self$add_weight("phis", shape, function(x) fill_uniform(x, quad("pi")))
  self$add_weight("amplitudes", shape, function(x) fill_uniform(x, 1 / sqrt(quad(max(1, prod(shape[-1]))))))
  self$register_buffer("ks", ks)
}

even_knots <- function(range, intervals, degree, dtype) {
  is_pair <- (is.numeric(range) || is_tensor(range)) && length(range) == 2 && isTRUE(all(is.finite(range)))
  ends <- if (is_pair) quad(range)$detach()$flatten()
  if (!is_pair || !(ends[1] < ends[2])$item()) {
    abort("argument", "`grid_range` must be two finite numbers, the smaller first.")
  }
  places <- quad(seq(-degree, as.double(intervals) + degree))
  knots <- ((ends[1] * (intervals - places) + ends[2] * places) / intervals)$to(dtype)
  if (!all(knots$isfinite())$item() || !all(knots$diff() > 0)$item()) {
    abort("argument", "The knots of this `grid_range` and `grid_size` are not all finite and distinct in ", dtype, ".")
  }
  knots
}

add_splines <- function(self, grid_size, spline_order, grid_range) {
  keep(self, grid_size = whole(grid_size, 1, 1), spline_order = whole(spline_order, 0, 1))
  knots <- even_knots(grid_range, self$grid_size, self$spline_order, variable_dtype(self))
  shape <- c(self$out_features, self$in_features)
  self$add_weight("base_weight", shape, function(x) fill_uniform(x, sqrt(6 / quad(max(1, sum(shape))))))
  self$add_weight("spline_weight", shape, "ones")
  self$add_weight("coefficients", c(shape, self$grid_size + self$spline_order), function(x) x$normal_()$div_(10))
  self$register_buffer("knots", knots$expand(self$in_features, -1)$clone())
}

# A layer that was saved before there was a choice has no `basis`.
has_splines <- function(self) identical(held_member(self, "basis"), "bspline")

sum_splines <- function(self, input) {
  basis <- nn_functional("bspline_basis")(input, self$knots, self$spline_order)
  # The base function is one more function of the basis, so that the whole is one product.
  values <- torch$cat(list(nn_functional("silu")(input)$unsqueeze(-1), basis), -1)
  weights <- torch$cat(list(self$base_weight$unsqueeze(-1), self$spline_weight$unsqueeze(-1) * self$coefficients), -1)
  nn_functional("linear")(values$flatten(-2), weights$flatten(-2))
}

layer(
  "KAN",
  function(
    self,
    in_features = required,
    out_features = required,
    ks = 4,
    basis = "cosine",
    grid_size = 5,
    spline_order = 3,
    grid_range = c(-1, 1)
  ) {
    check_choice(basis, c("cosine", "bspline"), "basis")
    keep(self, in_features = whole(in_features, 0, 1), out_features = whole(out_features, 0, 1), basis = basis)
    unused <- if (basis == "cosine") list(grid_size = 5, spline_order = 3, grid_range = c(-1, 1)) else list(ks = 4)
    for (name in names(unused)) {
      if (!isTRUE(all.equal(unused[[name]], get(name), tolerance = 0))) {
        abort("argument", "`", name, "` means nothing with `basis = \"", basis, "\"`.")
      }
    }
    if (basis == "cosine") add_cosines(self, ks) else add_splines(self, grid_size, spline_order, grid_range)
  },
  "Makes a Kolmogorov-Arnold layer, whose functions are sums of cosines or of B-splines.",
  forward = function(self, input) {
    if (has_splines(self)) {
      sum_splines(self, input)
    } else {
      nn_functional("kan")(input, self$phis, self$amplitudes, self$ks)
    }
  },
  describe = function(self) {
    own <- if (has_splines(self)) {
      settings(self, c("basis", "grid_size", "spline_order"))
    } else {
      list(ks = length(self$ks))
    }
    python_arguments(c(settings(self, c("in_features", "out_features")), own))
  },
  after_dtype = c("basis", "grid_size", "spline_order", "grid_range")
)
