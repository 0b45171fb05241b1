product_by <- function(route, a, b) {
  native("set_quad_route", route = route)
  on.exit(native("set_quad_route", route = "automatic"))
  a %**% b
}

expect_all_routes_give <- function(a, b, expected = product_by("exact", a, b)) {
  differing <- character()
  on_each_cpu_setting(
    for (route in c("automatic", "exact", "window", "residues")) {
      result <- product_by(route, a, b)
      # Comparing reciprocals tells the zeros apart.
      same <- (result == expected & 1 / result == 1 / expected) | (is.na(result) & is.na(expected))
      if (!all(same)) differing <- c(differing, paste(route, native("cpu_level"), torch$get_num_threads()))
    }
  )
  expect(length(differing) == 0, paste("Other bits by:", toString(differing)))
}

mpfr_product <- function(a, b, bits) {
  columns <- lapply(seq_len(ncol(b)), function(j) to_mpfr(b[, j], bits))
  rows <- lapply(seq_len(nrow(a)), function(i) to_mpfr(a[i, ], bits))
  exact <- do.call(
    c,
    unlist(lapply(rows, function(row) lapply(columns, function(column) sum(row * column))), recursive = FALSE)
  )
  quad(Rmpfr::formatMpfr(round_to_quad(exact), digits = 40))$view(nrow(a), ncol(b))
}

gaussian_kernel <- function(n, width) exp(-quad(outer(1:n, 1:n, "-"))^2 / width)

test_that("products have MPFR's bits on dense, spread, cancelling and extreme entries", {
  skip_if_not_installed("Rmpfr")
  set.seed(1)
  hilbert <- 1 / quad(outer(1:9, 1:9, "+") - 1)
  cases <- list(
    list(random_quads(5, 70), random_quads(70, 9)),
    list(scattered_quads(c(5, 70), -400:400), scattered_quads(c(70, 9), -400:400)),
    list(quad(matrix(rnorm(200), 5)), quad(matrix(rnorm(360), 40))),
    list(hilbert, solve(hilbert)),
    list(scattered_quads(c(5, 6), -8260:-8200), scattered_quads(c(6, 9), -8260:-8200)),
    list(scattered_quads(c(5, 6), 8185:8193), scattered_quads(c(6, 9), 8185:8193))
  )
  for (case in cases) {
    expect_all_routes_give(case[[1]], case[[2]], mpfr_product(case[[1]], case[[2]], 2500))
  }
})

test_that("built ties and near-ties round the right way", {
  set.seed(2)
  depths <- c(114:140, 150, 200, 250, 300, 500, 5000)
  nudges <- torch$cat(list(quad(0)$view(1), quad(2)^-depths, -quad(2)^-depths))
  count <- length(nudges)
  for (odd in 0:1) {
    # Each entry is 1 + odd ulp + half an ulp + a nudge, among terms that cancel.
    noise <- random_quads(count, 20) / 8
    start <- 1 + odd * quad(2)^-112
    a <- torch$cat(
      list(start$expand(count, 1), noise, torch$full(c(count, 1), quad(2)^-113), -noise, nudges$unsqueeze(1)),
      1
    )
    weights <- torch$rand(20, 1, dtype = torch$float128)
    one <- torch$ones(1, 1)
    b <- torch$cat(list(one, weights, one, weights, one)) * 2^(0:8)
    up <- nudges > 0 | (nudges == 0 & odd == 1)
    expect_all_routes_give(a, b, (start + up$quad() * 2^-112)$unsqueeze(1) * 2^(0:8))
  }
})

test_that("the fast routes match the exact one on whole matrices", {
  set.seed(3)
  kernel <- gaussian_kernel(70, 8)
  expect_all_routes_give(kernel, kernel)
  expect_all_routes_give(kernel, solve(kernel + 1e-20 * quad(diag(70))))
  expect_all_routes_give(random_quads(1100, 13)$t(), random_quads(17, 1100)$t())
  expect_all_routes_give(random_quads(530, 3), scattered_quads(c(3, 11), -100:100))
  expect_all_routes_give(scattered_quads(c(20, 90), -140:140), random_quads(90, 1))
  # One row spans more bits than the residues keep of the others.
  expect_all_routes_give(torch$cat(list(random_quads(520, 9), scattered_quads(c(1, 9), -60:60))), random_quads(9, 8))
  # The largest sums that the accumulators and the residues must hold.
  largest <- torch$full(c(9, 1030), 2 - quad(2)^-112)
  expect_all_routes_give(largest, -largest$t())
  for (bits in 1:12) {
    near_largest <- torch$cat(list(largest[1:2, 1:1023], largest[1:2, 1]$unsqueeze(1) / 2^bits), dim = 1)
    expect_all_routes_give(near_largest, -near_largest$t())
  }
  expect_all_routes_give(torch$rand(2, 66000, dtype = torch$float128), quad(sample(5, 66000, TRUE))$view(-1, 1))
})

test_that("products large enough for Strassen's method match the window dot", {
  skip_on_cran()
  set.seed(5)
  a <- random_quads(389, 541)
  b <- random_quads(401, 541)$t()
  expected <- product_by("window", a, b)
  on_each_cpu_setting(expect_true(torch$equal(a %**% b, expected)))
})

test_that("infinities, NaN and signed zeros come out as IEEE 754 says", {
  a <- quad(rbind(c(Inf, 1), c(Inf, -Inf), c(NaN, 0), c(-0, -0), c(1, -1), c(0, -0)))
  b <- quad(cbind(c(1, 1), c(0, 2), c(-1, Inf)))
  expected <- rbind(c(Inf, NaN, NaN), c(NaN, NaN, -Inf), c(NaN, NaN, NaN), c(-0, -0, NaN), c(0, -2, -Inf), c(0, 0, NaN))
  expect_all_routes_give(a, b, quad(expected))
  # Terms may overflow where their sum does not.
  huge <- quad(matrix(c("1e4000", "1e4000", "1"), 1))
  expect_all_routes_give(huge, quad(matrix(c("1e4000", "-1e4000", "7"))), quad(matrix(7)))
})

test_that("the scratch memory of a product is bounded by its tiles", {
  skip_on_cran()
  set.seed(4)
  a <- random_quads(2048, 600)
  gc()
  before <- native("memory_use")[[1]]
  product <- a %**% a$t()
  expect_lt(native("memory_use")[[2]] - before, (1 + 3) * 16 * length(product))
})
