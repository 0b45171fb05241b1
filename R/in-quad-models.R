#' Models and tests in quad
#'
#' Inside [in_quad()], R's own functions fit models in quad, with their usual arguments, classes, warnings and errors.
#'
#' * `lm()`, `glm()`, `aov()` and `manova()`, with their methods, influence measures and plots. So also `model.frame()`,
#'   `model.matrix()`, `poly()`, `lm.fit()` and `lsfit()`.
#' * `prcomp()`, `princomp()`, `approx()`, `spline()`, `approxfun()`, `splinefun()` and `ecdf()`.
#' * `acf()`, `pacf()` and `ccf()`, and the splines package's `bs()`, `ns()` and `splineDesign()`.
#' * The tests that are written in R, such as `t.test()` and `chisq.test()`. The exact p-values of `cor.test()` and
#'   `wilcox.test()` are in quad too, up to samples of 56.
#'
#' Other compiled code stays in double and is named, such as that of `TukeyHSD()`, `shapiro.test()`, `loess()` and
#' `arima()`. Read the data inside `in_quad()`, so that long numbers keep their digits.
#' @section Tolerances:
#' * `lm()` and `glm()` drop a column that has shrunk by 1.2e-15. In double, `lm()` drops it at 1e-7.
#' * `glm()` takes R's steps until the deviance has settled to 1.2e-12, and then Newton's to the level of rounding. In
#'   the tests, each family and link has 30 right digits. An `epsilon` above the default, which is 8.8e-18, is used
#'   as it is, with no further steps. Where the steps break down at the boundary of the valid means, as they may for
#'   `binomial("log")`, the fit stops sooner, with R's warnings.
#' * `confint()` of a `glm` interpolates between a few points of a profile, as in double, so it has that method's error.
#' @section Outside in_quad():
#' A model's numbers come out as [quadruple]s. You can print, summarise, plot and save it, and predict from it. Those
#' methods then work partly in double, and say so if they drop digits. With a badly conditioned design, a prediction
#' then loses digits as it would in double, and its interval may be refused as singular. `in_quad(summary(fit))` and
#' `in_quad(predict(fit))` keep every digit. A saved model takes at least 0.3 MB.
#' @examples
#' x <- 100:130
#' y <- rowSums(outer(x, 0:7, "^")) # Each coefficient is 1.
#' coef(lm(y ~ poly(x, 7, raw = TRUE)))[[1]]
#' in_quad(coef(lm(y ~ poly(x, 7, raw = TRUE)))[[1]])
#'
#' fit <- in_quad(glm(am ~ wt, binomial, mtcars), strict = TRUE)
#' in_quad(coef(summary(fit))["wt", ])
#' @name quadruple-models
#' @include in-quad-routines.R in-quad-qr.R
NULL

# Least squares --------------------------------------------------------------------------------------------------------

replace_routine(
  "Cdqrls",
  list(is_number, is_number, is_one_number, is_anything),
  function(routine, x, y, tol, check) {
    fit <- routine(x, y, tol, check)
    if (length(x) == 0 || length(y) == 0) {
      return(fit)
    }
    parts <- followed_qr(quad_tensor(x), nearest_doubles(tol), lapack = FALSE)
    rank <- parts$rank
    note_factor_condition(corner(parts$qr, rank), power = 1)
    q <- reflections(parts$vectors$narrow(0, 0, rank))
    effects <- reflected(q, matrix_tensor(y, nrow(x)), transposed = TRUE)
    coefficients <- effects$new_zeros(ncol(x), ncol(effects))
    if (rank > 0) {
      coefficients$narrow(0, 0, rank)$copy_(backsolve(corner(parts$R, rank), effects$narrow(0, 0, rank)))
    }
    unexplained <- effects$clone()
    unexplained$narrow(0, 0, rank)$zero_()
    found <- list(qr = parts$qr, qraux = parts$qraux, coefficients = coefficients, effects = effects)
    found$residuals <- reflected(q, unexplained)
    fit[names(found)] <- Map(with_attributes_from, fit[names(found)], lapply(found, from_tensor))
    fit[c("rank", "pivot", "pivoted")] <- list(as.integer(rank), parts$pivot, is.unsorted(parts$pivot))
    fit
  }
)

# The leverages, and the residual standard deviation without each case.
replace_routine(
  "influence",
  list(is_list_of("qr", "qraux", "rank"), is_number, is_one_number),
  quad_code(function(routine, qr, residuals, tol) {
    result <- routine(qr, residuals, tol)
    cases <- nrow(qr$qr)
    hat <- rowSums(qr.qy(qr, diag(1, cases, qr$rank))^2)
    hat[hat >= 1 - tol] <- 1
    squares <- matrix(residuals, cases)^2
    own_share <- squares / (1 - hat)
    own_share[hat == 1, ] <- 0
    sigma <- suppressWarnings(sqrt((rep(colSums(squares), each = cases) - own_share) / (cases - qr$rank - 1)))
    result$hat <- with_attributes_from(result$hat, hat)
    result$sigma <- with_attributes_from(result$sigma, sigma)
    result$wt.res <- residuals
    result
  })
)

# Families -------------------------------------------------------------------------------------------------------------

# A routine that works on each element. `f` takes vectors with no attributes.
replace_elementwise_routine <- function(name, f) {
  in_quad <- quad_code(f)
  replace_routine(name, rep(list(is_number), length(formals(f))), function(routine, ...) {
    template <- routine(...)
    with_attributes_from(template, suppressWarnings(call_on(in_quad, lapply(list(...), `attributes<-`, NULL))))
  })
}

replace_elementwise_routine("logit_link", function(mu) log(mu / (1 - mu)))

# As for R's other links, the mean stays clear of 0 and 1, and its slope of 0.
replace_elementwise_routine("logit_linkinv", function(eta) {
  mu <- 1 / (1 + exp(-eta))
  least <- .Machine$double.eps
  mu[which(mu < least)] <- least
  replace(mu, which(mu > 1 - least), 1 - least)
})

replace_elementwise_routine("logit_mu_eta", function(eta) {
  odds <- exp(-abs(eta))
  slope <- odds / (1 + odds)^2
  replace(slope, which(slope < .Machine$double.eps), .Machine$double.eps)
})

replace_elementwise_routine("binomial_dev_resids", function(y, mu, weights) {
  term <- function(y, mu) y * log(replace(y / mu, which(y == 0), 1))
  2 * weights * (term(y, mu) + term(1 - y, 1 - mu))
})
