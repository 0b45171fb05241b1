test_that("rounded values warn when they meet a quad, and the warning names the cure", {
  x <- quad(1:4)
  expect_lost <- function(code) expect_warning(code, "quad\\(mask\\) / 3", class = "quadtorch_warning_precision")
  expect_lost((x > 1) / 3 * x)
  expect_lost(torch$where(x > 1, 0.1, 0.2) * x)
  expect_lost(x$clone()$add_(torch$tensor(0.1, dtype = torch$bfloat16)))
  expect_lost(x[2] <- torch$tensor(0.1, dtype = torch$float16))
  expect_lost(torch$cat(list(x, torch$ones(1) / 7)))
  expect_lost(x$dot(torch$ones(4) * 1e30))
  expect_lost(torch$distributions$Normal(quad(0), torch$tensor(0.1)))
  expect_lost(torch$distributions$Normal(quad(0), 1)$log_prob(torch$tensor(0.1)))
  expect_lost(x == torch$tensor(0.1))
  expect_lost(quad(1) * torch$cat(list(torch$ones(1e5), torch$ones(1) / 3))$expand(2, -1)$T)
})

test_that("exact values and casts meet a quad in silence", {
  x <- quad(1:4)
  third <- torch$ones(4) / 3
  expect_silent({
    (x > 1)$float() * x
    torch$eye(4) %**% x
    x * torch$tensor(c(0.375, -2^-30, 16777215, 100000.5))
    x * torch$tensor(c(Inf, NaN, 0, 2^100))
    x * torch$tensor(c(255, 0.75, 3, 1), dtype = torch$bfloat16)
    x * torch$tensor(0.1, dtype = torch$float64)
    x * quad(third)
    x * third$type_as(x)
    x$clone()$copy_(third)
    x$view_as(third)
    torch$tensor(list(x, third), dtype = torch$float128)
  })
})

test_that("a float that an integer dtype cannot hold warns", {
  expect_out <- function(code) expect_warning(code, "runs from", class = "quadtorch_warning_range")
  for (value in c("3e25", "Inf", "NaN", "9223372036854775808", "-9223372036854775809")) {
    expect_out(quad(value)$long())
  }
  expect_out(torch$tensor(2^31)$int())
  expect_out(torch$tensor(-1)$to(torch$uint8))
  expect_out(torch$zeros(1, dtype = torch$int8)$copy_(torch$tensor(128)))
  expect_out(torch$tensor(c(1, Inf))$sum(dtype = torch$int64))
  expect_out(torch$tensor(torch$tensor(NaN), dtype = torch$int64))
  expect_silent({
    quad(c("9223372036854775807.5", "-9223372036854775808.5"))$long()
    torch$tensor(c(-0.5, 255.5))$byte()
    torch$tensor(-2^31)$int()
  })
})
