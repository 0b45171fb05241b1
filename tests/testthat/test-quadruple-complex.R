complex_values <- c(
  oracle_values[c("s", "v", "m", "l", "text", "items", "nothing")],
  list(
    z = 2 - 2i,
    zs = c(1 + 1i, -2i, 0.5 - 0.5i, 4),
    tied = c(a = 1 + 1i, b = -1i, c = 1 + 1i, d = 1 - 1i),
    holes = c(NA, 1i, 2, NA_complex_),
    empty = complex(),
    zm = matrix(c(1i, 2, -1 - 1i, 0.5i), 2, dimnames = list(c("a", "b"), NULL)),
    lengthy = rep(c(0.5i, 2, -4 + 4i, 1), 20)
  )
)
complex_names <- names(Filter(is.complex, complex_values))

on_complex <- function(templates, others = "z") {
  pairs <- expand.grid(.a = complex_names, .b = others, stringsAsFactors = FALSE)
  fill <- function(template) {
    Map(function(a, b) do.call(substitute, list(template, list(.a = as.name(a), .b = as.name(b)))), pairs$.a, pairs$.b)
  }
  unique(unlist(lapply(templates, fill), use.names = FALSE))
}

# The largest distance, in quad, as a double.
gap <- function(x, y) as.double(max(Mod(quadruple(x) - y)))

test_that("complex numbers move, compare and print as in base R", {
  calls <- on_complex(alist(
    -.a,
    Re(.a),
    Im(.a),
    Conj(.a),
    .a^2,
    sum(.a),
    sum(.a, na.rm = TRUE),
    mean(.a),
    cumsum(.a),
    round(.a),
    max(.a),
    floor(.a),
    .a[2:1],
    .a[-1],
    .a[9],
    .a[[1]],
    rev(.a),
    rep(.a, 2),
    t(.a),
    matrix(.a, 1),
    diag(.a),
    sort(.a),
    order(.a),
    unique(.a),
    duplicated(.a),
    is.na(.a),
    is.finite(.a),
    as.list(.a),
    as.double(.a),
    as.integer(.a),
    as.logical(.a),
    as.character(.a),
    as.complex(.a),
    format(.a),
    paste(.a),
    capture.output(print(.a)),
    typeof(.a),
    sapply(.a, Conj),
    vapply(.a, Conj, 0i),
    vapply(.a, Re, 0i),
    vapply(.a, Conj, 0),
    ifelse(is.na(.a), 0, .a),
    rowSums(.a),
    data.frame(x = .a)[1, ],
    complex(real = Im(.a), imaginary = 1:2),
    diff(.a),
    `length<-`(.a, 3)
  ))
  expect_identical(differences_in_quad(calls, complex_values), character())
})

test_that("complex numbers meet other values as in base R", {
  calls <- on_complex(
    alist(
      .a + .b,
      .b * .a,
      .a == .b,
      .a < .b,
      c(.b, .a),
      cbind(.a, .b),
      match(.a, .b),
      `[<-`(.b, 2, .a),
      `[<-`(.a, 1:2, .b)
    ),
    c("z", "zs", "v", "m", "l", "text", "items")
  )
  expect_identical(differences_in_quad(calls, complex_values), character())
})

test_that("the methods of a complex quadruple agree with base R", {
  calls <- on_complex(alist(
    -.a,
    .a * 2L,
    1i - .a,
    .a != 1i,
    Im(.a),
    Conj(.a),
    sum(.a),
    mean(.a),
    .a[2:1],
    c(.a, 1),
    sort(.a),
    unique(.a),
    is.na(.a),
    replace(.a, 1, 3),
    as.complex(.a),
    as.double(.a),
    match(.a, c(4, 1 + 1i)),
    format(.a),
    t(.a)
  ))
  expect_identical(differences_in_quad(calls, complex_values, eval), character())
})

test_that("infinities, zeros and branch cuts are those of base R", {
  edges <- c(0, 2, -2, 2i, -2i, 0.5, -0.5i, 1.5 - 0.25i)
  names <- c("sqrt", "exp", "log", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh", "abs", "Arg", "cumprod")
  for (name in c(names, "asin", "acos", "atan", "asinh", "acosh", "atanh")) {
    z <- if (startsWith(name, "log")) edges[-1] else edges
    expect_lt(max(Mod(doubled(get(name)(quadruple(z))) - get(name)(z))), 1e-14, label = name)
  }
  huge <- complex(real = Inf, imaginary = c(0, Inf, NaN))
  for (code in alist(0i^c(0, -1, 1i, 2), (1 + 1i) / 0, 1 / huge, huge * 1i, Mod(huge), signif(1234.5 + 12.5i, 3))) {
    expect_equal(doubled(eval(call("in_quad", code))), eval(code), label = deparse1(code))
  }
})

test_that("complex results have 33 digits", {
  root <- quadruple("0.866025403784438646763723170752936183")
  expect_lt(gap(in_quad(exp(2i * pi / 3), strict = TRUE), root * 1i - 0.5), 1e-33)
  expect_lt(gap(in_quad(complex(modulus = 1, argument = pi / 6), strict = TRUE), root + 0.5i), 1e-33)
  expect_lt(gap(in_quad(1i^1i, strict = TRUE), quadruple("0.207879576350761908546955619834978770")), 1e-33)
  expect_lt(gap(in_quad(log(-8 + 0i, 2), strict = TRUE), quadruple("3+4.53236014182719380962768294571666681i")), 1e-32)
  expect_lt(gap(in_quad((0.1 + 0.2i) / (0.3 - 0.4i), strict = TRUE), quadruple("-0.2+0.4i")), 1e-33)
  expect_lt(gap(in_quad(prod(1 - exp(2i * pi * 1:6 / 7)), strict = TRUE), 7), 1e-32)
  expect_lt(gap(Mod(quadruple("3e4000+4e4000i")) / quadruple("1e4000"), 5), 1e-32)
})

test_that("every bit survives moves, loops, text, tensors, frames and files", {
  z <- quadruple(1) / c(3, 7) + 1i / quadruple(c("-9", "11e4000"))
  same <- function(x) expect_identical(as.vector(x == z), c(TRUE, TRUE))
  same(quadruple(as.character(z)))
  same(quadruple(quad(z)))
  same(unserialize(serialize(z, NULL)))
  same(readRDS(test_path("fixtures", "quadruple-complex-format-1.rds")))
  same(eval(parse(text = capture.output(in_quad(dput(z))))))
  same(rbind(data.frame(z = z[1]), data.frame(z = z[2]))$z)
  text <- as.character(z)
  same(in_quad(as.complex(text), strict = TRUE))
  same(in_quad(scan(text = text, what = 0i, quiet = TRUE), strict = TRUE))
  same(in_quad(read.table(text = text)$V1, strict = TRUE))
  same(in_quad(unlist(list(0, list(z)))[-1], strict = TRUE))
  same(in_quad(apply(cbind(z, 0), 1, sum), strict = TRUE))
  same(in_quad(
    strict = TRUE,
    {
      filled <- 0
      for (i in 1:2) {
        filled[i] <- z[i]
      }
      copy <- filled
      copy[1] <- 0
      filled
    }
  ))
  expect_identical(match(c(z[2], z[1] + 1e-30), z), c(2L, NA))
  expect_identical(order(c(z[1] + 1e-30i, z[1])), 2:1)
  expect_true(all.equal(z, z + 1e-30))
  expect_match(all.equal(z, z + 1e-12), "Mod difference")
  skip_if_not_installed("vctrs")
  same(vctrs::vec_c(quadruple(1), z, 1i)[2:3])
})

test_that("complex quads print by R's rules, with all their digits", {
  third <- quadruple(1) / 3
  expect_identical(format(third - 2i * third), paste0("0.", strrep(3, 33), "-0.", strrep(6, 32), "7i"))
  expect_identical(format(third + c(1i, NA, -10.5i), digits = 4), format(1 / 3 + c(1i, NA, -10.5i), digits = 4))
  expect_identical(in_quad(paste(1 / 3 + 1e-40i)), paste0("0.", strrep(3, 33), "+1e-40i"))
  expect_output(in_quad(print(list(2i / 3), digits = 25)), paste0("0.", strrep(6, 24), "7i"), fixed = TRUE)
  expect_refused(quadruple("1/3i"), "argument", "fraction")
})

test_that("code that reads a complex quad as doubles is named", {
  expect_warning(in_quad(atan2(1i / 3, 2)), class = "quadtorch_warning_in_double")
  expect_warning(in_quad(rcond(diag(2) + 1i / 3)), "rcond", class = "quadtorch_warning_in_double")
  expect_warning(in_quad(writeBin(1i / 3, raw())), "writeBin", class = "quadtorch_warning_in_double")
})

test_that("complex matrices give base R's results, with residuals of a quad", {
  set.seed(1)
  a <- matrix(complex(real = rnorm(25), imaginary = rnorm(25)), 5, dimnames = list(NULL, letters[1:5]))
  b <- rnorm(5)
  tall <- a[, 1:3]
  calls <- alist(
    a %*% b,
    crossprod(tall, a),
    outer(b, a[1, ]),
    solve(unname(a)),
    solve(a, b),
    solve(Re(a), a[, 1]),
    qr(tall),
    qr(t(tall)),
    qr.Q(qr(a)),
    qr.qty(qr(tall), b + 0i),
    qr.solve(tall, b),
    svd(tall),
    svd(a, 0, 2),
    eigen(a),
    eigen(a + Conj(t(a))),
    eigen(Re(a)),
    eigen(a, only.values = TRUE),
    norm(a, "2"),
    colMeans(a)
  )
  for (code in calls) {
    expect_equal(
      doubled(eval(call("in_quad", code, strict = TRUE))),
      eval(code),
      tolerance = 1e-11,
      label = deparse1(code)
    )
  }
  residuals <- in_quad(strict = TRUE, {
    parts <- list(qr = qr(tall), svd = svd(tall), eigen = eigen(a))
    c(
      a %*% solve(a, b) - b,
      qr.Q(parts$qr) %*% qr.R(parts$qr) - tall[, parts$qr$pivot],
      with(parts$svd, u %*% (d * Conj(t(v)))) - tall,
      with(parts$eigen, a %*% vectors - vectors %*% diag(values))
    )
  })
  expect_lt(gap(residuals, 0), 1e-31)
  expect_error(in_quad(solve(matrix(1i, 2, 2))), "singular")
})

test_that("eigen() keeps base R's order among equal moduli, and is real where base R is", {
  for (x in list(matrix(c(0, 2, 0.5, 0), 2), diag(5)[c(2:5, 1), ], matrix(c(1, 0, 1, 1), 2), matrix(0, 2, 2))) {
    expect_equal(doubled(in_quad(eigen(x, FALSE), strict = TRUE))$values, eigen(x, FALSE)$values)
  }
  basis <- matrix(c(3, 1, 7, 2), 2)
  similar <- function(x) eigen(in_quad(basis %*% x %*% solve(basis) / 3), only.values = TRUE)$values
  expect_type(similar(matrix(c(1, 0, 1, 1), 2)), "double")
  expect_lt(gap(similar(matrix(c(1, 1e-20, -1e-20, 1), 2)) * 3, 1 + c(1e-20i, -1e-20i)), 1e-30)
  expect_lt(gap(eigen(quadruple(matrix(c(1, 2, -1, 1), 2)))$values, 1 + sqrt(quadruple(2)) * c(1i, -1i)), 1e-32)
})

test_that("polyroot() is as accurate as the roots' conditioning allows", {
  with_roots <- function(roots) Reduce(function(p, root) c(0, p) - root * c(p, 0), roots, 1)
  error <- function(roots) {
    as.double(in_quad(max(Mod(sort(polyroot(with_roots(roots))) / sort(roots + 0i) - 1)), strict = TRUE))
  }
  expect_lt(error(1:20), 1e-18)
  expect_lt(error(c(rep(1, 5), rep(-2, 3), 0.3, 0.3, 4 + 1i, 4 + 1i)), 1e-29)
  expect_lt(error(c(1, 1 + quadruple("1e-10"), 2)), 1e-22)
  expect_lt(error(quadruple(c("1e-2000", "-1e-30", "1", "3e100", "-1e2000"))), 1e-32)
  expect_lt(gap(in_quad(polyroot(c(-1, rep(0, 99), 1))^100), 1), 1e-31)
  for (z in list(c(0, 0, 1, 2, 0), c(6, -5, 1), c(1i, 2, -3, 0.5i, 7), 1:9, 1, numeric(), c(TRUE, TRUE))) {
    expect_equal(doubled(in_quad(polyroot(z), strict = TRUE)), polyroot(z))
  }
  expect_error(in_quad(polyroot(c(1, NA))), "invalid polynomial coefficient")
})

test_that("Fourier transforms give base R's results, with 32 digits", {
  set.seed(2)
  x <- rnorm(7)
  cube <- array(rnorm(24) + 1i, 2:4, list(c("a", "b"), NULL, NULL))
  calls <- alist(
    fft(x),
    fft(c(a = 1L)),
    fft(cube),
    fft(cube, inverse = TRUE),
    mvfft(cube[, 1, ]),
    mvfft(cbind(x, NA_complex_), TRUE),
    is.na(mvfft(cbind(x, NA))),
    fft(numeric()),
    convolve(x, 1:3, type = "open"),
    convolve(x, x + 1i),
    spec.pgram(ldeaths, 3, plot = FALSE)$spec
  )
  for (code in calls) {
    expect_equal(doubled(eval(call("in_quad", code, strict = TRUE))), eval(code), label = deparse1(code))
  }
  expect_lt(gap(in_quad(fft(x) - exp(-2i * pi * (outer(0:6, 0:6) %% 7) / 7) %*% x), 0), 1e-32)
  expect_lt(gap(in_quad(convolve(c(0.1, 0.2), c(0.4, 0.3), type = "open")), c(0.03, 0.1, 0.08)), 1e-33)
  expect_error(in_quad(mvfft(1:3)), "series required")
})

test_that("check_digits() measures a complex number against its modulus", {
  checked <- check_digits(c(exp(1e-9 + 1e-9i) - 1, exp(1i * pi)))
  step <- 1e-9 + 1e-9i
  expect_equal(checked$digits[1], -log10(Mod((exp(step) - 1) / (step + step^2 / 2) - 1)), tolerance = 1e-6)
  expect_gt(checked$digits[2], 15)
  checked <- check_digits(polyroot(Reduce(function(p, root) c(0, p) - root * c(p, 0), 1:15, 1)))
  expect_equal(
    checked$digits,
    pmin(-log10(Mod(checked$double / round(checked$double) - 1)), 53 * log10(2)),
    tolerance = 0.05
  )
  expect_match(checked$verdict, "polyroot.*sensitive to rounding", all = FALSE)
})

test_that("complex text is read or refused, and never becomes NA or another number in silence", {
  expect_identical(as.complex(quadruple(c("1+2j", "-0.5j", "3", "0x1e+2i"))), c(1 + 2i, -0.5i, 3, 30 + 2i))
  expect_identical(as.complex(in_quad(as.complex("0x1e+2i"))), as.complex("0x1e+2i"))
  expect_error(quadruple("1+2i+3i"), "1+2i", fixed = TRUE, class = "quadtorch_error_value")
})
