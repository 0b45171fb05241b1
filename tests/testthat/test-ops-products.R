# Small whole numbers make every dtype's product exact, so base R is the reference.
whole_matrix <- function(rows, columns) matrix(sample(-3:3, rows * columns, TRUE), rows, columns)

test_that("products of any shape and layout are right at each CPU level", {
  set.seed(1)
  shapes <- list(
    c(1, 3000, 1),
    c(70, 300, 1),
    c(1, 300, 1100),
    c(9, 1, 70),
    c(13, 270, 53),
    c(1030, 20, 33),
    c(30, 40, 600)
  )
  for (shape in shapes) {
    a <- whole_matrix(shape[1], shape[2])
    b <- whole_matrix(shape[2], shape[3])
    wrong <- 0
    on_each_cpu_setting(
      for (dtype in list(torch$float32, torch$float64, torch$int32)) {
        for (layout in list(identity, function(x) x$t()$contiguous()$t(), scattered_in_memory)) {
          product <- layout(torch$tensor(a, dtype)) %**% layout(torch$tensor(b, dtype))
          wrong <- wrong + !torch$equal(product, a %*% b)
        }
      }
    )
    expect_identical(wrong, 0)
  }
})

test_that("bfloat16 products are exact sums of small whole numbers, rounded once, in any layout and batch", {
  set.seed(3)
  for (shape in list(c(16, 16, 16), c(23, 17, 50), c(130, 1031, 70), c(17, 5001, 19))) {
    a <- whole_matrix(shape[1], shape[2])
    b <- whole_matrix(shape[2], shape[3])
    expected <- torch$tensor(a %*% b, torch$bfloat16)
    left <- torch$tensor(a, torch$bfloat16)
    right <- torch$tensor(b, torch$bfloat16)
    on_each_cpu_setting({
      for (layout in list(identity, function(x) x$t()$contiguous()$t(), scattered_in_memory)) {
        expect_true(torch$equal(layout(left) %**% layout(right), expected))
      }
      both_signs <- torch$stack(list(expected, -expected))
      expect_true(torch$equal(left$matmul(torch$stack(list(right, -right))), both_signs))
      expect_true(torch$equal(torch$stack(list(left$t(), -left$t()))$transpose(1, 2)$matmul(right), both_signs))
    })
  }
})

test_that("bfloat16 products keep subnormal numbers and infinities", {
  product <- function(x, y) {
    a <- torch$zeros(16, 33, dtype = torch$bfloat16)
    a[16, ] <- x
    as.numeric((a %**% torch$full(c(33, 16), y, dtype = torch$bfloat16))[16, 16])
  }
  on_each_cpu_setting({
    expect_identical(product(c(rep(0, 32), 2^-130), 2^100), 2^-30)
    expect_identical(product(2^100, 2^-130), 33 * 2^-30)
    expect_identical(product(2^-65, 2^-65), 33 * 2^-130)
    # Each term is normal, and their sum is not.
    expect_identical(product(c(2^-60 + 2^-67, -2^-60, rep(0, 31)), 2^-62), 2^-129)
    expect_identical(product(c(rep(1, 20), Inf, rep(1, 12)), 1), Inf)
  })
})

test_that("a product has the same bits on one thread and on two", {
  set.seed(2)
  a <- torch$randn(301, 530)
  withr::defer(torch$set_num_threads(2))
  on_two <- list(a %**% a$t(), a$sum(), a$double()$sum(0), solve(a[, 1:301]))
  torch$set_num_threads(1)
  expect_true(all(mapply(torch$equal, on_two, list(a %**% a$t(), a$sum(), a$double()$sum(0), solve(a[, 1:301])))))
})

test_that("16-bit products and sums accumulate in a wider type", {
  ones <- torch$ones(5000, dtype = torch$bfloat16)
  expect_same(ones %.*% ones, 4992)
  expect_same(torch$ones(100000, dtype = torch$float16)$mean(), 1)
  expect_same(torch$ones(4096, 2, dtype = torch$float16)$sum(0), c(4096, 4096))
})

test_that("mismatched operands are refused by shape or dtype", {
  x <- torch$ones(2, 3)
  expect_refused(
    torch$mm(x, x),
    "shape",
    "mm\\(\\): cannot multiply shapes \\[2, 3\\] and \\[2, 3\\]: 3 columns against 2 rows"
  )
  expect_refused(x %.*% x, "shape", "two vectors")
  expect_refused(x %**% x$t()$double(), "dtype", "float32 and float64")
  expect_identical((x %**% quad(x$t()))$dtype, torch$float128)
  expect_same(x$double() %**% c(0.1, 0, 0), c(0.1, 0.1))
})

test_that("a quad addmm() is the exact sum rounded once, with any start and factors", {
  expect_same(torch$addmm(quad(-1e60), quad(matrix(c(1e60, 1), 1)), quad(matrix(1, 2, 1))), matrix(1))
  skip_if_not_installed("Rmpfr")
  set.seed(4)
  a <- random_quads(19, 3)
  b <- random_quads(3, 5)
  exactly <- function(x) to_mpfr(x$expand(19, 5)$contiguous(), 600)
  product <- Reduce(`+`, lapply(1:3, function(p) exactly(a[, p]$unsqueeze(1)) * exactly(b[p, ])))
  for (factors in list(quad(c(1, 1)), quad(c(-2, 0.5)), 1 / quad(c(3, 7)), quad(c("0", "0.1")))) {
    cancelling <- -factors[2] * (a %**% b) / (factors[1] + (factors[1] == 0))
    for (start in list(cancelling, cancelling[1, ], cancelling[, 1]$unsqueeze(1), cancelling[1, 1])) {
      expected <- round_to_quad(exactly(factors[1]) * exactly(start) + exactly(factors[2]) * product)
      expect_true(all(exactly(torch$addmm(start, a, b, beta = factors[1], alpha = factors[2])) == expected))
    }
  }
})

test_that("an infinity in a quad addmm() stays in its place, and a factor overflows nothing", {
  start <- quad(rbind(c(Inf, 1), c(NaN, 2)))
  ones <- quad(matrix(1, 2, 2))
  expect_same(torch$addmm(start, ones, ones, beta = -1), rbind(c(-Inf, 1), c(NaN, 0)))
  expect_same(torch$addmm(start, ones, ones, beta = 0), ones * 2)
  expect_same(torch$addmm(ones, ones * 3, start, alpha = quad("0.1"))[, 1], c(NaN, NaN))
  expect_same(torch$addmm(0, quad(matrix(3)), quad(matrix(Inf)), alpha = quad("0.1")), matrix(Inf))
  huge <- quad(matrix(2))^16383
  expect_same(torch$addmm(1, huge, 1 / huge, alpha = 4), matrix(5))
})

test_that("a quad linear layer rounds once, bias included", {
  linear <- torch$nn$functional$linear
  x <- quad(c(1e60, 1))
  expect_same(linear(x, quad(c(1, 1)), quad(-1e60)), 1)
  expect_same(linear(x$expand(2, 3, 2), quad(rbind(c(1, 1), c(2, 3))), c(-1e60, -2e60)), quad(c(1, 3))$expand(2, 3, 2))
})

test_that("the gradient of a matrix that a batch shares is one product, not one for each member", {
  # Each member's own product would round its 1 away.
  b <- quad(c(1e60, 1, -1e60, 1))$view(2, 1, 1, 2)
  solve_upper <- function(a, b) torch$linalg$solve_triangular(a, b, upper = TRUE)
  for (case in list(list(torch$matmul, 2), list(torch$linalg$solve, -2), list(solve_upper, -2))) {
    for (shape in list(c(1, 1), c(3, 1, 1), c(1, 3, 1, 1))) {
      a <- quad(1)$expand(shape)$clone()$requires_grad_()
      case[[1]](a, b)$sum()$backward()
      expect_same(a$grad, quad(case[[2]])$expand(shape))
    }
  }
})
