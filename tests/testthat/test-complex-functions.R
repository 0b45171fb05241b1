precisions <- c("complex64", "complex128", "complex256")
recorded <- utils::read.delim(test_path("fixtures", "complex-functions.tsv"), colClasses = "character")
parts <- function(z) torch$view_as_real(z)
apply_named <- function(name, z) if (name == "pow") z^(0.75 - 2.5i) else torch[[name]](z)

# The gradient of the real part, which is the conjugate of the derivative.
slope_of <- function(f, z, create_graph = FALSE) {
  torch$autograd$grad(f(z)$real$sum(), z, create_graph = create_graph)[[1]]$conj()
}

test_that("each part is accurate near branch points, poles, the unit circle and the ends of the range", {
  for (dtype in precisions) {
    limits <- torch$finfo(torch[[dtype]])
    for (rows in split(recorded, recorded$name)) {
      name <- rows$name[1]
      exact <- torch$complex(quad(rows$x), quad(rows$y))
      held <- exact$to(torch[[dtype]])$quad() == exact
      ours <- parts(apply_named(name, exact[held]$to(torch[[dtype]])))
      truth <- torch$complex(quad(rows$real), quad(rows$imag))[held]
      size <- if (name %in% c("pow", "exp2")) abs(truth)$unsqueeze(-1) else abs(parts(truth))
      allowed <- size$clamp(limits$tiny, limits$max) * limits$eps * if (dtype == "complex128") 4 else 1
      is_right <- ours == parts(truth)$to(ours$dtype) | abs(ours$quad() - parts(truth)) <= allowed
      expect_gte(nrow(ours), 10)
      expect_true(as.logical(is_right$all()), label = paste(name, "in", dtype))
    }
  }
})

test_that("zeros, infinities and the sides of branch cuts are those of the C library", {
  expected <- read_npz(test_path("fixtures", "complex-special.npz"))
  z <- as.complex(expected$z)
  for (name in setdiff(names(expected), "z")) {
    theirs <- as.array(parts(expected[[name]]))
    # C leaves the sign beside a NaN open, and has changed its mind on acosh(NaN i).
    is_signed <- !is.na(z) & !is.na(rowSums(abs(theirs)))
    kept <- name != "acosh" | Re(z) != 0 | !is.na(Im(z)) | is.na(Re(z))
    for (dtype in precisions) {
      ours <- as.array(parts(torch[[name]](expected$z$to(torch[[dtype]])))$double())
      expect_equal(abs(ours[kept, ]), abs(theirs[kept, ]), tolerance = 1e-7, label = name)
      expect_identical((ours < 0 | 1 / ours < 0)[is_signed, ], (theirs < 0 | 1 / theirs < 0)[is_signed, ], label = name)
    }
  }
})

test_that("powers, roots and logarithms that can be exact are", {
  for (dtype in precisions) {
    exactly <- function(z, f) as.complex(f(torch$tensor(z, torch[[dtype]])))
    expect_identical(exactly(c(1 + 2i, 1i, 0), function(z) z^7), c(29 + 278i, -1i, 0))
    expect_identical(exactly(1 + 1i, function(z) z^-20), -1 / 1024 + 0i)
    expect_identical(exactly(1i, function(z) z^1000003), -1i)
    expect_identical(exactly(c(-4, -7 + 24i), function(z) z^0.5), c(2i, 3 + 4i))
    expect_identical(exactly(-16, function(z) z^2.5), 1024i)
    expect_identical(exactly(c(0, NaN, Inf), function(z) z^0), rep(1 + 0i, 3))
    expect_identical(exactly(c(0, Inf, -Inf), function(z) z^-3), c(Inf, 0, 0) + 0i)
    expect_identical(exactly(1000, log10), 3 + 0i)
    expect_identical(exactly(c(0, -Inf, 2i), torch$sgn), c(0, -1, 1i))
    expect_identical(exactly(c(3 + 4i, -2^100), abs), c(5, 2^100) + 0i)
    expect_identical(exactly(complex(), sqrt), complex())
  }
})

test_that("first and second derivatives agree with differences in quad", {
  z <- quad(c(0.75 - 2.5i, -2.25 + 0.125i, 0.25 + 0.5i, -0.5 - 1.5i))$requires_grad_()
  step <- quad(2)^-40
  difference <- function(f) {
    (f((z + step)$detach()$requires_grad_()) - f((z - step)$detach()$requires_grad_())) / (2 * step)
  }
  for (name in setdiff(recorded$name, "sgn")) {
    f <- function(z) apply_named(name, z)
    slope <- function(z) slope_of(f, z, create_graph = TRUE)
    expect_lt(as.numeric(abs(slope(z) / difference(f) - 1)$max()), 1e-21, label = name)
    expect_lt(as.numeric(abs(slope_of(slope, z) / difference(slope) - 1)$max()), 1e-21, label = name)
  }
})

test_that("on a branch cut, the derivative is that of the side which the zero names", {
  cuts <- list(sqrt = -2, rsqrt = -2, asin = c(-2, 2), acos = c(-2, 2), acosh = c(-2, 0.5), asinh = c(-2i, 2i))
  for (name in names(cuts)) {
    for (side in c(-1, 1)) {
      at <- function(gap) {
        along <- quad(Re(cuts[[name]]) + Im(cuts[[name]]))
        z <- if (name == "asinh") torch$complex(quad(gap), along) else torch$complex(along, quad(gap))
        as.complex(slope_of(torch[[name]], z$requires_grad_()))
      }
      expect_equal(at(side * 0), at(side * 1e-25), tolerance = 1e-15, label = name)
    }
  }
})

test_that("derivatives keep their digits and their range far from the origin", {
  slope_at <- function(f, z) as.complex(slope_of(f, torch$tensor(z, torch$complex128, requires_grad = TRUE)))
  expect_equal(slope_at(tan, 1 + 30i) * cos(1 + 30i)^2, 1 + 0i, tolerance = 1e-14)
  expect_identical(slope_at(tanh, 800 + 1i), 0i)
  expect_equal(slope_at(asinh, 1e200 + 1e200i) * 1e200, 1 / (1 + 1i), tolerance = 1e-14)
  expect_equal(slope_at(atan, 1i + 1e-20i + 1e-12) * 1e-12 * (2i + 1e-12), 1 + 0i, tolerance = 1e-14)
  for (f in c(abs, torch$sgn, torch$angle, function(z) z^0, function(z) z^3)) {
    expect_identical(slope_at(f, 0i), 0i)
  }
})

test_that("complex text is read and written exactly", {
  text <- c("0.1+0.2i", "1e+300-1e-4000i", "-0-0i", "NaN+Infi", "3+0i")
  z <- torch$tensor(text, torch$complex256)
  expect_same(z$real, c("0.1", "1e300", "-0", "NaN", "3"))
  expect_same(z$imag, c("0.2", "-1e-4000", "-0", "Inf", "0"))
  expect_identical(as.character(z), text)
  expect_identical(format(z[1] / 3, digits = 3), "0.0333+0.0667i")
  expect_output(
    print(z[1] / 3, digits = 34),
    "0.03333333333333333333333333333333333+0.0666666666666666666666666666666666",
    fixed = TRUE
  )
  expect_output(str(z[1:2]), "complex256 tensor [2] 0.1+0.2i 1e+300-1e-4000i", fixed = TRUE)
  forms <- c("2", "-2i", " 1 - 2j ", "1e+2i", "1e-1+1e+1i", "pi", "0x1p-1+0x1p+1i")
  expect_identical(as.complex(torch$tensor(forms, torch$complex128)), c(2, -2i, 1 - 2i, 100i, 0.1 + 10i, pi, 0.5 + 2i))
  for (bad in c("i", "1+i", "1+-2i", "1+2", "2i+1", "1+2i+3i", "1+pi", "")) {
    expect_refused(torch$tensor(bad, torch$complex64), "value", "cannot read")
  }
  expect_refused(torch$tensor("1+2i", torch$float128), "value", "it is complex")
})

test_that("complex draws have the mean and the variance asked for", {
  withr::local_seed(1)
  for (dtype in precisions) {
    z <- torch$empty(20000, dtype = torch[[dtype]])$normal_(3, 2)
    expect_equal(as.numeric(parts(z)$mean(0)), c(3, 0), tolerance = 0.02)
    expect_equal(as.numeric(parts(z)$var(0)), c(2, 2), tolerance = 0.04)
    expect_equal(as.numeric(parts(z$uniform_(1, 3))$mean(0)), c(2, 2), tolerance = 0.01)
  }
  expect_false(as.logical((parts(z) == parts(z)$double())$any()))
  expect_refused(z$normal_(0, 1i), "dtype", "real")
  expect_refused(torch$zeros(2)$normal_(1i), "dtype", "real")
  expect_refused(z$exponential_(), "dtype", "complex")
})
