test_that("the classical tests give R's results, with nothing left in double", {
  expect_like_stats(
    t.test(extra ~ group, sleep),
    var.test(extra ~ group, sleep),
    cor.test(mtcars$mpg, mtcars$wt),
    chisq.test(table(mtcars$am, mtcars$cyl)),
    chisq.test(table(mtcars$am, mtcars$cyl), simulate.p.value = TRUE),
    binom.test(3, 17),
    chisq.test(c(5, 9, 3), p = rep(0.3333333333333333, 3)),
    prop.test(c(15, 25), c(50, 50)),
    prop.test(c(83, 90), c(86, 93)),
    oneway.test(weight ~ group, PlantGrowth),
    kruskal.test(weight ~ group, PlantGrowth),
    wilcox.test(1:5 / 3, c(0.5, 3, 4)),
    wilcox.test(c(-2, 1:6) / 3 + 0.1)
  )
})

test_that("the distributions of rank statistics are R's", {
  expect_like_stats(
    pwilcox(c(-1:40, NA, Inf), 7, 5),
    pwilcox(c(a = 3, b = 1000, c = 2400), 49, 49, lower.tail = FALSE, log.p = TRUE),
    psignrank(c(-1:30, NaN), 7, lower.tail = FALSE),
    qwilcox(c(0, 1 / 40, 0.5, 1, NA, 2, pwilcox(0:35, 7, 5)), 7, 5),
    qsignrank(c(0, 1 / 3, 1, psignrank(0:28, 7)), 7),
    psignrank(c(3, 1200), 49, log.p = TRUE),
    psignrank(c(2.25, 2.75), 7),
    pwilcox(c(2.25, 2.75), 4, 5, lower.tail = FALSE),
    lapply(c(3, 9, 10, 49), function(n) {
      x <- rnorm(n)
      y <- x + 3 * rnorm(n)
      Map(function(...) cor.test(x, y, ...)$p.value, c("less", "greater"), rep(c("kendall", "spearman"), each = 2))
    })
  )
})

test_that("exact p-values are the right fractions", {
  expect_quad_digits(in_quad(pwilcox(2, 49, 49)), 4 / Rmpfr::chooseMpfr(exactly(98), 49))
  expect_quad_digits(in_quad(psignrank(3, 49)), 5 / exactly(2)^49)
  reversed <- function(n, method) in_quad(cor.test(1:n, n:1, "less", method)$p.value)
  expect_quad_digits(reversed(49, "kendall"), 1 / Rmpfr::factorialMpfr(49, 400))
  expect_quad_digits(reversed(7, "spearman"), 1 / exactly(5040))
})
