verdict_of <- function(checked) paste(format(checked), collapse = "\n")

# A function that is defined here counts as the package's own, and would not be followed into quad.
as_users <- function(f) rlang::set_env(f, globalenv())
one_minus_cos <- as_users(function(x) (1 - cos(x)) / x^2)

test_that("the verdict sets off the wrong digits and names the call", {
  f <- one_minus_cos
  checked <- check_digits(f(1e-5))
  expect_identical(
    capture.output(checked),
    c(
      "In double, 7.1 digits are right: 0.5000000|414 against 0.49999999999583333333.",
      "Most are lost in `1 - cos(x)`, in f()."
    )
  )
  expect_identical(checked$double, f(1e-5))
  expect_true(is_quadruple(checked$quad))
  expect_identical(checked$in_double, character())
})

test_that("the digits are those that a stable formula shows to be right", {
  x <- c(a = 1e-2, b = 1e-4, c = 1e-6)
  truth <- 2 * (sin(x / 2) / x)^2
  checked <- check_digits(one_minus_cos(x))
  expect_equal(checked$digits, -log10(abs(one_minus_cos(x) / truth - 1)), tolerance = 1e-3)
  expect_match(verdict_of(checked), "The worst is `[\"c\"]`: 0.5000|445 against", fixed = TRUE)
})

test_that("the bar follows the right digits in any notation", {
  expect_identical(barred_text(-123.456789, 2), "-12|3.46")
  expect_identical(barred_text(123.456789, 3), "123|.457")
  expect_identical(barred_text(0.00100234, 2), "0.0010|023")
  expect_identical(barred_text(1.0023456e-20, 1), "1|.002e-20")
  expect_identical(barred_text(1002.3, 1), "1|002")
  expect_identical(count_text(c(6.97, 7.08)), c("6.9", "7.1"))
})

test_that("the digits are shaped like the value", {
  checked <- check_digits(list(
    m = matrix(1:4 / 7, 2, dimnames = list(c("a", "b"), NULL)),
    frame = data.frame(x = one_minus_cos(c(1, 1e-5)), label = c("p", "q"), row.names = c("u", "v")),
    list(NULL, f = sum, numeric())
  ))
  digits <- checked$digits
  expect_equal(digits$m, matrix(53 * log10(2), 2, 2, dimnames = list(c("a", "b"), NULL)))
  expect_equal(round(digits$frame), data.frame(x = c(16, 7), label = NA_real_, row.names = c("u", "v")))
  expect_identical(digits[[3]], list(NA_real_, f = NA_real_, numeric()))
  expect_match(verdict_of(checked), "The worst is `$frame$x[2]`", fixed = TRUE)
})

test_that("each cell of a matrix or an array has its own digits", {
  x <- array(1, c(2, 3, 2))
  x[1, 2, 1] <- 1e-5
  for (cells in list(x, matrix(x[1:6], 2))) {
    checked <- check_digits(one_minus_cos(cells))
    expect_identical(checked$digits < 10, cells < 1)
    expect_match(verdict_of(checked), "The worst is `[1, 2", fixed = TRUE)
  }
})

test_that("the verdict on a fitted model is about its coefficients", {
  model <- function() structure(list(coefficients = c(a = 1, b = 2) / 3, tol = .Machine$double.eps), class = "line")
  model <- as_users(model)
  checked <- check_digits(model())
  expect_match(verdict_of(checked), "all 15 digits are right in the 2 numbers")
  expect_identical(checked$digits$tol, 0)
  expect_named(check_digits(lm(dist ~ speed, cars))$digits$coefficients, c("(Intercept)", "speed"))
})

test_that("a converged iteration is not blamed", {
  root <- function(a) {
    x <- a
    repeat {
      old <- x
      x <- (x + a / x) / 2
      if (abs(x - old) < 1e-14) {
        return(x)
      }
    }
  }
  root <- as_users(root)
  expect_identical(format(check_digits(root(3))), "In double, all 15 digits are right: 1.73205080756888.")
  expect_identical(check_digits(root(2) * one_minus_cos(1e-4))$causes$call, "1 - cos(x)")
})

test_that("a call whose worst loss is far larger than the one seen is named with doubt", {
  x <- c(1000000.1, 1000000.2, 1000000.3)
  expect_identical(format(check_digits(sum((x - mean(x))^2)))[2], "Digits may be lost in `x - mean(x)`.")
})

test_that("overflow and underflow are named", {
  over <- check_digits(log(exp(800) + 1))
  expect_identical(over$digits, 0)
  expect_match(verdict_of(over), "Inf against 800.\nMost are lost in `exp(800)`, which overflows", fixed = TRUE)
  expect_match(verdict_of(check_digits(log(exp(-800)))), "`exp(-800)`, which underflows", fixed = TRUE)
})

test_that("quad's digits are tested where the double has none", {
  checked <- check_digits(one_minus_cos(1e-9))
  expect_identical(checked$digits, 0)
  expect_match(verdict_of(checked), "no digit is right: 0 against 0.5.*can be trusted to about 1[456] digits")
  right <- -log10(abs(as.double(checked$quad - in_quad(2 * (sin(1e-9 / 2) / 1e-9)^2))) / 0.5)
  expect_lt(checked$quad_digits, right + 1)
})

test_that("a badly conditioned solve is named, and quad has the digits that are claimed for it", {
  hilbert <- as_users(function(n) 1 / (outer(1:n, 1:n, "+") - 1))
  # The first element of the inverse is n^2.
  checked <- check_digits(solve(hilbert(9))[1])
  expect_equal(checked$digits, -log10(abs(checked$double / 81 - 1)), tolerance = 1e-6)
  expect_identical(checked$causes$kind, "condition")
  checked <- check_digits(solve(hilbert(14))[1])
  expect_match(verdict_of(checked), "the code fails.*badly conditioned.*can be trusted")
  expect_lt(abs(as.double(checked$quad - 196)) / 196, 10^(1 - checked$quad_digits))
})

test_that("no digit is vouched for where quad loses them all too", {
  for (checked in list(check_digits((1e40 + 1) - 1e40), check_digits(log(1 + 1e-40)), check_digits((1 + 1e-40)^1e40))) {
    expect_identical(checked$digits, NA_real_)
    expect_match(verdict_of(checked), "Neither double nor quad can be trusted")
  }
})

test_that("an unstable recurrence is not vouched for while quad follows it astray", {
  # Muller's recurrence tends to 6, and with any rounding to 100.
  muller <- function(steps) {
    u <- c(2, -4)
    for (i in seq_len(steps)) {
      u <- c(u[2], 111 - 1130 / u[2] + 3000 / (u[2] * u[1]))
    }
    u[2]
  }
  muller <- as_users(muller)
  expect_match(verdict_of(check_digits(muller(23))), "no digit is right: 100 against 6.01")
  for (steps in c(40, 50, 80, 1000)) {
    expect_identical(check_digits(muller(steps))$digits, NA_real_)
  }
  expect_match(verdict_of(check_digits(muller(80))), "Neither double nor quad.*gets there by other values")
})

test_that("an iteration that runs on past convergence is still vouched for", {
  root <- as_users(function(a) Reduce(function(x, step) x - (x^2 - a) / (2 * x), 1:100, a))
  expect_match(verdict_of(check_digits(root(3))), "all 15 digits are right")
})

test_that("a true value of 0 is told from a wrong answer", {
  for (checked in list(check_digits(sin(pi)), check_digits(0.1 + 0.2 - 0.3), check_digits(sqrt(2)^2 - 2))) {
    expect_identical(checked$digits, 0)
    expect_match(verdict_of(checked), "cannot tell the true value from 0")
  }
  expect_match(verdict_of(check_digits(3 - 3)), "all 15 digits are right: 0.", fixed = TRUE)
})

test_that("NA, NaN and Inf have no digits", {
  checked <- check_digits(c(1 / 3, NA, 0 / 0, 1 / 0))
  expect_identical(is.na(checked$digits), c(FALSE, TRUE, TRUE, TRUE))
  expect_match(verdict_of(checked), "right in 1 of the 4 numbers.*NA or NaN and Inf in 3 of the 4")
})

test_that("results that differ in more than digits are reported", {
  expect_match(verdict_of(check_digits(1 + 1e-20 > 1)), "the result is FALSE in double, and TRUE in quad.\n.* holds")
  expect_match(verdict_of(check_digits(1 + 1e-40 > 1)), "^Rounding decides the result")
  shapes <- check_digits(if (1 + 1e-20 > 1) c(1, 2, 3) else c(1, 2))
  expect_identical(shapes$digits, c(NA_real_, NA_real_))
  expect_match(verdict_of(shapes), "2 numbers in double, and 3 numbers in quad")
  expect_match(verdict_of(check_digits(if (1 + 1e-20 > 1) list(a = 1) else "no")), "\"no\" in double, and absent in")
  expect_match(verdict_of(check_digits(if (1 + 1e-20 > 1) 5 else 2)), "no digit is right: 2 against 5.*a branch")
})

test_that("a comparison that double and quad both get wrong is not vouched for", {
  count_up <- function(s = 0) if (s < 1) count_up(s + 0.1) else s
  expect_match(verdict_of(check_digits(count_up())), "^Neither double nor quad can be trusted")
  expect_match(verdict_of(check_digits(sum(1 / c(3, 7)[c(1 / 3, 1 / 7) < 0.5]))), "digits are right")
})

test_that("a result without numbers is not vouched for", {
  for (value in list(NULL, "a", list(), sum, factor("a"), numeric())) {
    checked <- check_digits(value)
    expect_match(format(checked)[1], "no numbers")
    expect_error(plot(checked), class = "quadtorch_error_argument")
  }
  expect_match(verdict_of(check_digits(list(a = 1 / 3, z = quad(1)))), "not compared: `$z`", fixed = TRUE)
})

test_that("functions that stay in double are said to be unmeasured", {
  checked <- check_digits(ptukey(1, 2, 3))
  expect_true("ptukey" %in% checked$in_double)
  expect_identical(checked$digits, NA_real_)
  expect_match(verdict_of(checked), "ptukey().* stayed in double, so .* errors went unmeasured")
  expect_no_match(verdict_of(check_digits(ptukey(1, 2, 3) / 7)), "are right")
})

test_that("a run that fails is reported, and code that always fails raises its error", {
  needs_digits <- as_users(function() if (1 + 1e-20 > 1) 1 / 3 else stop("too close"))
  checked <- check_digits(needs_digits())
  expect_s3_class(checked$double, "error")
  expect_identical(checked$digits, 0)
  expect_match(verdict_of(checked), "In double, the code fails: too close.*trusted to about 3[34] digits")
  checked <- check_digits(if (1 + 1e-20 > 1) stop("too far") else 1)
  expect_identical(checked$digits, NA_real_)
  expect_match(verdict_of(checked), "In quad, the code fails: too far")
  expect_error(check_digits(rlang::abort("always", "mine")), class = "mine")
  expect_error(in_quad(check_digits(1 / 3)), "cannot be called inside", class = "quadtorch_error_argument")
  expect_error(check_digits(), class = "quadtorch_error_argument")
})

test_that("a further run that never ends is given up", {
  withr::local_envvar(RUNS = "")
  checked <- check_digits({
    Sys.setenv(RUNS = paste0(Sys.getenv("RUNS"), "I"))
    while (Sys.getenv("RUNS") == "III") {
      next
    }
    one_minus_cos(1e-9)
  })
  expect_match(verdict_of(checked), "no answer when it rounds differently")
})

test_that("each run is fresh, and the seed ends as after one", {
  x <- 1
  withr::local_seed(1)
  checked <- check_digits({
    x <- x + runif(1) / 3
    if (1 + 1e-20 > 1) {
      runif(5)
    }
    x
  })
  after <- runif(1)
  set.seed(1)
  expect_identical(c(checked$double, after), c(1 + runif(1) / 3, runif(1)))
  expect_gt(checked$digits, 15)
  expect_identical(x, 1)
})

test_that("only the double run is seen", {
  folder <- withr::local_tempdir()
  withr::local_pdf(file.path(folder, "page%d.pdf"), onefile = FALSE)
  devices <- list(grDevices::dev.list(), grDevices::dev.cur())
  seen <- evaluate_promise(check_digits({
    cat("output")
    message("message")
    warning("warning")
    plot(1:3 / 7)
    one_minus_cos(1e-9)
  }))
  expect_identical(seen[-1], list(output = "output", warnings = "warning", messages = "message\n"))
  expect_identical(list.files(folder), "page1.pdf")
  expect_identical(list(grDevices::dev.list(), grDevices::dev.cur()), devices)
})

test_that("the plot has a bar for each of a few numbers, and points for many", {
  withr::local_pdf(NULL)
  margins <- graphics::par("mai")
  expect_invisible(plot(check_digits(list(a = c(1 / 3, NA), b = one_minus_cos(1e-5))), main = "Mine"))
  expect_equal(graphics::par("usr")[1:2], c(0, 16))
  expect_identical(graphics::par("mai"), margins)
  plot(check_digits(one_minus_cos(1:100 / 1e5)))
  expect_gt(graphics::par("usr")[2], 100)
})

test_that("a solver that stopped early is the cause, and is judged by its solution", {
  bowl <- as_users(function(x) sum(exp(x) - 2 * x))
  checks <- list(
    uniroot = check_digits(uniroot(cos, c(0, 2), tol = 1e-3)),
    integrate = check_digits(integrate(dnorm, -Inf, Inf)),
    optimize = check_digits(optimize(cos, c(0, 6))),
    optim = check_digits(optim(c(0, 0), bowl)),
    nlm = check_digits(nlm(bowl, 0)),
    nlminb = check_digits(nlminb(c(0, 3), bowl)),
    nls = check_digits(nls(mpg ~ a * exp(b * wt), mtcars, list(a = 40, b = -0.2))),
    glm = check_digits(glm(am ~ wt, binomial("probit"), mtcars))
  )
  for (name in names(checks)) {
    expect_match(verdict_of(checks[[name]]), paste0("limited by `", name, "`'s tolerance"), fixed = TRUE)
    expect_no_match(verdict_of(checks[[name]]), "no digit|differ|lost in")
  }
  expect_equal(checks$uniroot$digits$root, -log10(abs(checks$uniroot$double$root / (pi / 2) - 1)), tolerance = 1e-3)
  expect_named(checks$nls$digits$coefficients, c("a", "b"))
})

test_that("a solver is not blamed for what rounding lost", {
  cubic <- as_users(function(x) x^3 - 3 * x^2 + 3 * x - 1)
  expect_identical(check_digits(uniroot(cubic, c(0, 2.3), tol = 1e-14)$root)$causes$kind[1], "cancellation")
  expect_match(verdict_of(check_digits(integrate(sin, 0, 1))), "all 15 digits are right")
})

test_that("estimates that are infinite are not vouched for", {
  data <- data.frame(x = 1:12, group = gl(3, 1, 12), y = c(0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 0, 1))
  separated <- suppressWarnings(list(
    check_digits(glm(x > 6 ~ x, binomial, data)),
    check_digits(glm(y ~ x + group, binomial, data)),
    check_digits(glm(y ~ group, binomial("probit"), data)),
    check_digits(glm(x * (group != 2) ~ group, poisson, data))
  ))
  for (checked in separated) {
    expect_match(verdict_of(checked), "The data are separated in `glm(", fixed = TRUE)
    expect_no_match(verdict_of(checked), "tolerance|trusted to")
  }
  # One case is fitted almost exactly, but the others overlap.
  far <- suppressWarnings(check_digits(glm(c(0, 1, 0, 1, 1) ~ c(1:4, 100), binomial)))
  expect_no_match(verdict_of(far), "separated")
})

test_that("the standard errors of a glm are limited by its tolerance, and are named in its table", {
  verdict <- verdict_of(check_digits(coef(summary(glm(case ~ age, binomial, infert)))[, 1:2]))
  expect_match(verdict, "\"Std. Error\"\\]`.*limited by `glm`'s tolerance")
  expect_identical(
    subscript_text(matrix(1:4, 2, dimnames = list(c("a", "a"), NULL)), c(1, 4)),
    c("[\"a\", 1]", "[2, 2]")
  )
})

test_that("text that only has more digits in quad is no difference", {
  expect_no_match(verdict_of(check_digits(list(paste("sd", sqrt(2)), factor(1:2 / 3)))), "differ")
  expect_match(verdict_of(check_digits(paste("p", 1 - pnorm(7)))), "The runs differ")
  expect_false(is_same_text("id 100000000000000001", "id 100000000000000002"))
  expect_false(is_same_text(c("a", NA), c("a", "b")))
})

test_that("a loss inside dplyr's verbs is blamed on the user's own step", {
  skip_if_not_installed("dplyr")
  data <- data.frame(group = 1:2, x = c(1e-5, 2e-5))
  code <- rlang::expr(check_digits(dplyr::summarise(dplyr::group_by(!!data, group), y = 1 - cos(x))))
  expect_identical(eval(code, globalenv())$causes$call, "1 - cos(x)")
})
