test_that("var(), cov() and cor() follow base R for every `use` and `method`", {
  set.seed(4)
  x <- matrix(sample(9, 32, TRUE) / 4, 8, dimnames = list(NULL, letters[1:4]))
  gaps <- replace(x, c(2, 11, 12), c(NA, NaN, NA))
  for (use in c("all.obs", "complete", "pairwise", "everything", "na.or.complete")) {
    for (method in c("pearson", "kendall", "spearman")) {
      # Here base R warns at random of a deviation of zero, in a column that has an NA.
      steady <- if (use == "everything" && method == "kendall") suppressWarnings else identity
      expect_like_base(
        list(x = x, gaps = gaps, use = use, method = method, steady = steady),
        cov(x / 2, use = use, method = method),
        cor(x / 2, use = use, method = method),
        cov(gaps, x[, 1:2], use, method),
        steady(cor(gaps / 2, use = use, method = method)),
        steady(cor(x[, 3], gaps, use, method)),
        steady(cor(gaps[, 1], gaps[, 2], use, method)),
        cor(cbind(x, 0.5), use = use, method = method),
        cor(c(NA, 1), c(1, NA), use, method),
        tolerance = 1e-14
      )
    }
  }
  expect_like_base(
    list(x = x, gaps = gaps),
    var(gaps, na.rm = TRUE),
    var(as.data.frame(x)),
    var(c(TRUE, FALSE)),
    var(1),
    var(numeric()),
    var(c(1, Inf)),
    var(NULL),
    var(1:3, 1:2),
    var(factor(1:2)),
    cor(1:3),
    cor(iris),
    cov(x, use = "some"),
    tolerance = 1e-14
  )
})

test_that("summaries keep 33 digits", {
  skip_if_not_installed("Rmpfr")
  x <- c(3, 1, 4, 1, 5, 9, 2, 6)
  y <- c(2, 7, 1, 8, 2, 8, 1, 8)
  moment <- function(a, b) exactly(8 * sum(a * b) - sum(a) * sum(b)) / 56
  correlation <- function(a, b) moment(a, b) / sqrt(moment(a, a) * moment(b, b))
  expect_quad_digits(in_quad(var(x / 7)), moment(x, x) / 49)
  expect_quad_digits(in_quad(sd(x / 7)), sqrt(moment(x, x)) / 7)
  expect_quad_digits(in_quad(cov(x / 7, y)), moment(x, y) / 7)
  expect_quad_digits(in_quad(cor(x / 7, y)), correlation(x, y))
  expect_quad_digits(in_quad(cor(x / 7, y, method = "spearman")), correlation(rank(x), rank(y)))
  expect_quad_digits(in_quad(cor(1:3, c(1, 3, 2) / 7, method = "kendall")), exactly(1) / 3)
  expect_quad_digits(in_quad(cov2cor(cov(cbind(x, y)))[2]), correlation(x, y))
  expect_quad_digits(in_quad(cov.wt(cbind(x, y) / 7)$cov[2]), moment(x, y) / 49)
  expect_quad_digits(in_quad(mahalanobis(c(1, 0), c(0, 0), matrix(c(2, 1, 1, 2), 2))), exactly(2) / 3)
  expect_quad_digits(in_quad(median(x / 7)), exactly(0.5))
  expect_quad_digits(in_quad(mad(x / 7)), exactly(2 * 14826) / 70000)
  expect_quad_digits(in_quad(IQR(x / 7)), exactly(IQR(x)) / 7)
  expect_quad_digits(in_quad(fivenum(x / 7)), exactly(fivenum(x)) / 7)
  expect_quad_digits(in_quad(weighted.mean(x / 7, y)), exactly(sum(x * y)) / (7 * sum(y)))
  expect_quad_digits(in_quad(ave(x / 7, y > 2)), exactly(ave(x, y > 2)) / 7)
  for (type in 1:9) {
    # Each of these is a whole number of 960ths.
    exact <- exactly(round(960 * quantile(x, c(0.3, 0.5, 0.9), names = FALSE, type = type))) / (960 * 7)
    expect_quad_digits(in_quad(quantile(x / 7, c(0.3, 0.5, 0.9), type = type)), exact)
  }
})

test_that("differences that a double cannot hold count in a correlation", {
  expect_true(expect_silent(in_quad(cor(1 + 1:3 * 2^-100, 1:3) == 1)))
  expect_true(in_quad(var(rep(1 / 7, 11)) == 0))
})

test_that("distances and filters follow base R", {
  x <- matrix(c(1, 0, 3, NA, 0, 0, 2.5, 1, 4, 0, -1, 2), 4, dimnames = list(letters[1:4], NULL))
  for (method in c("euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski")) {
    expect_like_base(list(x = x, method = method), dist(x / 2, method, p = 3), tolerance = 1e-14)
  }
  expect_like_base(
    list(x = x, long = rep(c(1, -2, 4), 50)),
    dist(1),
    dist(x, "none"),
    filter(long / 2, c(1, 2, 3, 4)),
    filter(x, c(1, 2), sides = 1, circular = TRUE),
    filter(ts(long, start = 1990), c(0.5, -0.25), "recursive", init = 1:2),
    filter(x, 0.5, "r"),
    filter(c(1, 2, Inf, 3, 4), 1, "r"),
    filter(1:2, 1:3),
    diffinv(long / 2),
    diffinv(1:7, 2, 2, c(1, 5, 2, 3)),
    diffinv(1:3, xi = 1:2),
    tolerance = 1e-14
  )
})

test_that("distances and filters keep 33 digits", {
  skip_if_not_installed("Rmpfr")
  expect_quad_digits(in_quad(dist(diag(2) / 7)), sqrt(exactly(2)) / 7)
  expect_quad_digits(in_quad(filter(1:3, rep(1 / 7, 3), circular = TRUE)), exactly(rep(6, 3)) / 7)
  expect_quad_digits(in_quad(filter(c(1, 0, 0), 1 / 7, "recursive")), exactly(7)^(0:-2))
  expect_quad_digits(in_quad(diffinv(1:3 / 7)), exactly(c(0, 1, 3, 6)) / 7)
})
