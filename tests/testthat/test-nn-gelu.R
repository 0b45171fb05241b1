gelu <- torch$nn$functional$gelu

with_slope <- function(x, approximate) {
  x <- x$detach()$requires_grad_()
  y <- gelu(x, approximate)
  list(value = y$detach(), slope = torch$autograd$grad(sum(y), x)[[1]])
}

test_that("gelu and its slope keep their relative accuracy far into the tail, at every CPU level", {
  set.seed(1)
  for (dtype in list(torch$float32, torch$float64)) {
    limits <- torch$finfo(dtype)
    reach <- if (dtype == torch$float32) 12.5 else 37
    x <- torch$tensor(c(runif(2001, -reach, reach), rnorm(2000), c(-1, 1) * 1e-30), dtype)
    exact <- quad(x)
    gate <- torch$special$ndtr(exact)
    bump <- exact * exp(-exact^2 / 2) / sqrt(2 * quad("pi"))
    on_each_cpu_setting({
      found <- with_slope(x, "none")
      expect_lt(max(abs(quad(found$value) / (exact * gate) - 1))$item(), 4 * limits$eps)
      # The slope passes through zero, so its error is measured against its two terms.
      expect_lt(max(abs(quad(found$slope) - gate - bump) / (gate + abs(bump)))$item(), 4 * limits$eps)
    })
  }
})

test_that("the tanh form is as accurate as the rounding of its logit allows", {
  set.seed(1)
  for (dtype in list(torch$float32, torch$float64)) {
    x <- torch$tensor(runif(1001, -9, 9), dtype)
    exact <- quad(x)$requires_grad_()
    logit <- sqrt(8 / quad("pi")) * (exact + quad("0.044715") * exact^3)
    value <- exact / (1 + exp(-logit))
    slope <- torch$autograd$grad(sum(value), exact)[[1]]
    bound <- 3 * torch$finfo(dtype)$eps * (1 + abs(logit))
    on_each_cpu_setting({
      found <- with_slope(x, "tanh")
      expect_lt(max(abs(quad(found$value) / value - 1) / bound)$item(), 1)
      expect_lt(max(abs(quad(found$slope) - slope) / (abs(slope) + abs(value)) / bound)$item(), 1)
    })
  }
})

test_that("both forms have their limits and second derivatives in every dtype", {
  for (dtype in list(torch$float16, torch$bfloat16, torch$float32, torch$float64, torch$float128)) {
    for (form in c("none", "tanh")) {
      x <- torch$tensor(c(-Inf, -32768, 0, 32768, Inf, NaN), dtype, requires_grad = TRUE)
      found <- with_slope(x, form)
      expect_identical(as.numeric(found$value), c(0, 0, 0, 32768, Inf, NaN))
      expect_equal(as.numeric(found$slope), c(0, 0, 0.5, 1, 1, NaN), tolerance = 1e-6)
      slope <- torch$autograd$grad(sum(gelu(x, form)), x, create_graph = TRUE)[[1]]
      curvature <- as.numeric(torch$autograd$grad(sum(slope), x)[[1]])
      expect_equal(curvature[1:5], c(0, 0, 2 * dnorm(0), 0, 0), tolerance = 1e-14 + as.numeric(torch$finfo(dtype)$eps))
    }
  }
})
