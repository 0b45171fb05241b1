# Complex tensors, beyond what the op records check. Base R's complex numbers and MPFR are the references.

doubles <- function(values) torch$tensor(values, dtype = torch$complex128)
pair <- function(re, im) complex(real = re, imaginary = im)
dtype_of <- function(x) unclass(x$dtype)
expect_drops <- function(code) expect_warning(code, "imaginary parts", class = "quadtorch_warning_imaginary")

test_that("R's complex numbers go in and come out unchanged", {
  m <- matrix(c(0.1 + 0.2i, -3i, pair(Inf, -0), NA), 2)
  expect_identical(as.matrix(torch$tensor(m)), m)
  expect_identical(as.complex(quad(m[1:3])), m[1:3])
  expect_identical(doubles(0.1 + 2i)$item(), 0.1 + 2i)
  expect_identical(torch$tensor(1 + 2i)$item(), 1 + 2i)
  expect_identical(doubles(c(1i, 2))$tolist(), c(1i, 2))
  expect_identical(as.matrix(torch$tensor(data.frame(a = 1:2, b = c(1i, 0.1)))), cbind(1:2, c(1i, 0.1)))
  made <- list(torch$tensor(1i), torch$tensor(m), torch$tensor(list(1L, 2i)), quad(1i), torch$full(2, 1i))
  expect_identical(vapply(made, dtype_of, ""), paste0("complex", c(64, 128, 64, 256, 64)))
  expect_identical(dtype_of(quad(c("1", "0.1-2i"))), "complex256")
  expect_same(quad("0.1-2i")$real, quad("0.1"))
  expect_true(torch$cfloat$is_complex && !torch$cdouble$is_floating_point && torch$cquad$itemsize == 32)
  expect_identical(torch$finfo(torch$complex128)$eps, .Machine$double.eps)
  expect_refused(torch$set_default_dtype(torch$complex64), "dtype", "complex")
})

test_that("promotion is PyTorch's, and quad precision wins at any rank", {
  vector <- function(dtype) torch$ones(2, dtype = torch[[dtype]])
  single <- function(dtype) torch$ones(list(), dtype = torch[[dtype]])
  expect_promoted <- function(a, b, bits) {
    expect_identical(c(dtype_of(a + b), dtype_of(b * a)), rep(paste0("complex", bits), 2))
  }
  expect_promoted(vector("float64"), vector("complex64"), 128)
  expect_promoted(vector("float64"), single("complex64"), 128)
  expect_promoted(vector("float32"), single("complex128"), 64)
  expect_promoted(single("float64"), vector("complex64"), 64)
  expect_promoted(vector("int64"), single("complex128"), 128)
  expect_promoted(vector("bfloat16"), vector("complex64"), 64)
  expect_promoted(vector("bool"), 1i, 64)
  expect_promoted(single("float64"), 1i, 128)
  expect_promoted(single("float128"), vector("complex64"), 256)
  expect_promoted(single("complex256"), vector("float64"), 256)
  expect_promoted(vector("float128"), c(1i, 2), 256)
  expect_identical((single("float64") * 0.1i)$item(), 0.1i)
  expect_same(((quad(1) / 3) * torch$tensor(1i))$imag, quad(1) / 3)
  expect_warning(quad(1) + torch$tensor(0.1i), class = "quadtorch_warning_precision")
  expect_warning(vector("complex128")$add_(quad(1i)), class = "quadtorch_warning_narrowing")
})

test_that("every route that drops an imaginary part warns, and keeps the real part", {
  z <- doubles(c(1.5 + 2i, -3i))
  target <- function() torch$zeros(2, dtype = torch$float64)
  routes <- alist(
    z$double(),
    z$to(torch$float128),
    z$type_as(target()),
    torch$tensor(c(1.5 + 2i, -3i), dtype = torch$float32),
    torch$tensor(list(1.5 + 2i, 0), dtype = torch$float32),
    target()$copy_(z),
    `[<-`(target(), 1, value = 1.5 + 2i),
    `[<-`(target(), c(TRUE, TRUE), value = z),
    target()$masked_fill(c(TRUE, FALSE), 1.5 + 2i),
    z$view(2, 1)$sum(1, dtype = torch$float64),
    z$view(2, 1)$prod(1, dtype = torch$float64),
    z$view(2, 1)$cumsum(1, dtype = torch$float64),
    as.numeric(z),
    as.vector(z, "double")
  )
  for (route in routes) {
    expect_drops(value <- eval(route))
    expect_identical(as.numeric(value), c(1.5, 0))
  }
  expect_drops(expect_identical(as.integer(z), c(1L, 0L)))
  expect_drops(expect_identical(as.integer(z$long()), c(1L, 0L)))
  expect_identical(expect_silent(as.logical(z$bool())), c(TRUE, TRUE))
  expect_refused(target()$mul_(1i), "dtype", "cannot be stored in place")
})

test_that("what has no meaning for complex numbers is refused by name", {
  z <- doubles(c(1 + 2i, 3))
  x <- torch$ones(2)
  calls <- alist(max(z), z < 1, x > 1i, floor(z), z %% 2, x$clamp(1i), cummax(z), median(z), summary(z), sinpi(z))
  for (call in c(calls, alist(torch$arange(3, dtype = torch$cfloat), x$softmax(0, torch$cfloat), x$norm(1i)))) {
    expect_refused(eval(call), "dtype", "[(][)].*(complex|real)")
  }
  expect_refused(x$add(x, alpha = 1i), "dtype", "`alpha` must be real")
  expect_refused(z$sum(1i), "argument", "whole number")
  expect_refused(x$imag, "dtype", "needs a complex tensor")
  expect_refused(torch$view_as_complex(torch$ones(2, 2)$t()), "shape", "must lie together")
  expect_refused(torch$distributions$Normal(z, 1), "dtype", "must be real")
  expect_refused(torch$distributions$Normal(0, 1)$log_prob(z), "dtype", "must be real")
  expect_refused(torch$nn$Linear(1, 1)$to(torch$cfloat), "dtype", "must be real")
  expect_identical(grepl("16-bit parts", precision_report(identity, z)$note), c(TRUE, TRUE, FALSE, FALSE))
  expect_error(x[1i], class = "quadtorch_error")
})

test_that("products and quotients overflow and underflow only where their results do", {
  for (dtype in complex_dtypes) {
    number <- function(re, im) torch$complex(re, im)$to(torch[[dtype]])
    limits <- lapply(torch$finfo(torch[[dtype]])[c("max", "tiny")], quad)
    top <- quad(2)^floor(log2(limits$max) - 0.5)
    for (size in list(top, limits$tiny / 16)) {
      expect_same(number(size, size) / number(size, -size), 1i)
    }
    root <- sqrt(top / 2)
    # The first of the four products is past the range.
    expect_same(number(2 * root, root) * number(2 * root, root * 3 / 4), number(top * 1.625, top * 1.75))
    expect_same(number(top, top) * number(top, top), pair(0, Inf))
    expect_same(number(top, 1 / top) / number(root, root), number(root, -root))
    factors <- torch$stack(list(number(0, top), number(0, top), number(2 / top, 0), number(0, 2 / top)))
    expect_true(prod(factors) == -4i && cumprod(factors)[4] == -4i)
    expect_same(torch$norm(number(top * 0.75, top)), (top / 4 * 5)$to(factors$real$dtype))
  }
})

test_that("infinities follow the C standard", {
  for (dtype in complex_dtypes) {
    number <- function(re, im) torch$tensor(pair(re, im), dtype = torch[[dtype]])
    expect_same(number(Inf, NaN) * number(1, 2), pair(Inf, Inf))
    expect_same(number(Inf, Inf) * number(0, 1), pair(-Inf, Inf))
    expect_same(number(Inf, 1) * 2, pair(Inf, 2))
    expect_same(number(Inf, 1) / 2, pair(Inf, 0.5))
    expect_same(number(1, -2) / number(0, 0), pair(Inf, -Inf))
    expect_same(number(Inf, NaN) / number(1, 2), pair(Inf, -Inf))
    expect_true(number(1, 2) / number(NaN, Inf) == 0)
    expect_true(is.nan(number(Inf, 1) / number(1, Inf)) && is.nan(number(Inf, 0) * number(0, 0)))
  }
})

test_that("complex256 products and quotients are within a few units in the last place", {
  skip_if_not_installed("Rmpfr")
  set.seed(1)
  parts <- replicate(4, scattered_quads(100, c(-3:3, -7000, 7000)), simplify = FALSE)
  z <- torch$complex(parts[[1]], parts[[2]])
  w <- torch$complex(parts[[3]], parts[[4]])
  expect_near <- function(actual, re, im) {
    error <- abs(to_mpfr(actual$real, 400) - re) + abs(to_mpfr(actual$imag, 400) - im)
    expect_lt(max(as.numeric(error / (abs(re) + abs(im)))), 4 * 2^-112)
  }
  with(setNames(lapply(parts, to_mpfr, 400), c("a", "b", "c", "d")), {
    expect_near(z * w, a * c - b * d, a * d + b * c)
    expect_near(z / w, (a * c + b * d) / (c^2 + d^2), (b * c - a * d) / (c^2 + d^2))
  })
})

test_that("long complex256 vectors follow the formulas on parts, at any CPU level and in place", {
  set.seed(2)
  p <- replicate(4, random_quads(300), simplify = FALSE)
  z <- torch$complex(p[[1]], p[[2]])
  w <- torch$complex(p[[3]], p[[4]])
  product <- torch$complex(p[[1]] * p[[3]] - p[[2]] * p[[4]], p[[1]] * p[[4]] + p[[2]] * p[[3]])
  on_each_cpu_setting({
    expect_true(torch$equal(z$clone()$mul_(w), product))
    expect_true(torch$equal(z$clone()$mul_(p[[3]]), torch$complex(p[[1]] * p[[3]], p[[2]] * p[[3]])))
    expect_true(torch$equal(z / w, z * Conj(w) / (p[[3]] * p[[3]] + p[[4]] * p[[4]])))
  })
})

test_that("a traced module keeps its complex constants", {
  turn <- function(z) (z * (1 / 3 + 0.1i) + c(1i, 2))$conj()$imag
  z <- doubles(c(1 + 2i, 3))
  expect_same(torch$fx$symbolic_trace(torch$nn$Module("Turn", forward = turn)(), z + 1)(z), turn(z))
})

test_that("R's generics give what they give on complex vectors", {
  values <- c(2 - 1.26i, -1 + 3i, 2 - 4i, 0.5, -1 + 3i, 7i)
  calls <- alist(
    Re(z),
    Im(z),
    Im(Re(z)),
    Mod(z),
    Arg(z),
    Conj(z),
    sum(z, 1i),
    prod(z),
    mean(z),
    cumsum(z),
    cumprod(z),
    diff(z),
    round(z, 1),
    log(z, 3),
    rev(z),
    sort(z),
    sort(z, decreasing = TRUE),
    order(z),
    is.unsorted(z),
    unique(z),
    duplicated(z),
    cbind(z, 1),
    append(z, 2i),
    replace(Re(z), 2, 1i),
    weighted.mean(z, 1:6),
    z[z != 7i],
    isSymmetric(rbind(z[4], 1i)[, c(1, 1)]),
    isTRUE(all.equal(z, values + 1e-3i)),
    isTRUE(all.equal(z, values + 1e-12i))
  )
  for (call in calls) {
    actual <- expect_silent(eval(call, list(z = doubles(values))))
    expect_equal(as.vector(actual), as.vector(eval(call, list(z = values))), tolerance = 1e-14, label = deparse1(call))
  }
  expect_true(isSymmetric(torch$tensor(rbind(c(1, 2i), c(-2i, 3)))))
})

test_that("the parts are views, whose changes reach the gradient", {
  z <- doubles(c(1 + 2i, 3 + 4i))
  z$imag[2] <- 9
  z$real <- 0
  expect_same(z, c(2i, 9i))
  # The factor has the layout of the target, in the same memory.
  z <- doubles(pair(1:600, 600:1))
  expected <- as.complex(z) * c(rbind(1:600, 600:1))[1:600]
  expect_same(z$mul_(torch$view_as_real(z)$flatten()[1:600]), expected)

  through_part <- function(z) {
    w <- z * z
    earlier <- w$imag
    w$real$mul_(z$imag)
    w[1]$mul_(z[2])
    list(w, earlier)
  }
  expect_true(torch$autograd$gradcheck(through_part, leaf(c(1 + 2i, 3 - 1i), torch$cquad)))
  through_pairs <- function(x) {
    y <- x * x
    earlier <- torch$view_as_complex(y)
    torch$view_as_complex(y)[2]$mul_(x[1, 1] + 2i)
    y[1, 2]$mul_(3)
    list(y, earlier)
  }
  expect_true(torch$autograd$gradcheck(through_pairs, leaf(matrix(1:4, 2), torch$float128)))
})

test_that("gradients are the conjugate Wirtinger derivatives, and real for real inputs", {
  z <- leaf(1 + 2i, torch$complex128)
  x <- leaf(3)
  expect_silent(Re(x * z * z)$backward())
  expect_same(z$grad, Conj(2 * 3 * (1 + 2i)))
  expect_same(x$grad, Re((1 + 2i)^2))
  expect_same(torch$autograd$grad(z * 2i, z, 1i)[[1]], 2)
  expect_refused((z * z)$backward(), "autograd", "a loss must be real")
  expect_refused((x * x)$backward(1i), "dtype", "gradient is complex")
  expect_refused(torch$autograd$functional$jacobian(function(x) x * 1i, x), "dtype", "real outputs")
  expect_same(torch$autograd$functional$jacobian(function(z) Im(z * z), z), 4 + 2i)
  mixed <- function(x, z) list(x / z, z / x, torch$lerp(z, 2i, x), torch$addcmul(x, z, x, value = 1i), z$sub(x, 2i))
  expect_true(torch$autograd$gradcheck(mixed, list(leaf(0.75, torch$float128), leaf(1 + 2i, torch$cquad))))
})

test_that("gradcheck notices a gradient that lacks its conjugate", {
  square <- function(z) {
    inner <- z$clone()
    inner$register_hook(Conj)
    inner * inner
  }
  expect_refused(
    torch$autograd$gradcheck(square, leaf(1 + 2i, torch$cdouble)),
    "autograd",
    "imaginary part of element 1"
  )
})

test_that("optimizers step a complex parameter as two real ones", {
  fitted <- function(make, parameter, as_complex) {
    optimizer <- make(list(parameter))
    closure <- function() {
      optimizer$zero_grad()
      loss <- sum(torch$view_as_real(as_complex(parameter) * as_complex(parameter) - c(2i, -1))^2)
      loss$backward()
      torch$nn$utils$clip_grad_norm_(parameter, 20)
      loss
    }
    replicate(3, optimizer$step(closure))
    as.complex(as_complex(parameter))
  }
  for (make in list(
    function(p) torch$optim$SGD(p, 0.01, 0.9),
    torch$optim$Adam,
    torch$optim$RMSprop,
    torch$optim$LBFGS
  )) {
    start <- c(1 + 2i, 0.5 - 1i)
    expected <- fitted(make, leaf(cbind(Re(start), Im(start))), torch$view_as_complex)
    expect_equal(fitted(make, leaf(start, torch$complex128), identity), expected, tolerance = 1e-12)
    expect_true(all(expected != start))
  }
})

test_that("a module's complex parameters follow its precision, and stay complex", {
  module <- torch$nn$Linear(1, 1)
  module$phase <- torch$nn$Parameter(torch$tensor(1i))
  expect_same(module$quad()$phase$detach(), quad(1i))
})

test_that("a module with a complex parameter is fitted, and predicts in its own precision", {
  set.seed(3)
  turn <- torch$nn$Module(
    "Turn",
    initialize = function() self$factor <- torch$nn$Parameter(doubles(array(1))),
    forward = function(z) z * self$factor
  )()
  z <- exp(1i * 1:8)
  loss <- function(output, target) mean(Mod(output - target)^2)
  data <- torch$utils$data$DataLoader(torch$utils$data$TensorDataset(doubles(z), doubles(z * (2 - 1i))), 8)
  fit(turn, data, loss = loss, optimizer = torch$optim$SGD(turn$parameters(), 0.5), epochs = 2)
  expect_equal(as.complex(predict(turn, c(0.1i, 1))), c(0.1i, 1) * (2 - 1i), tolerance = 1e-14)
})

test_that("saved complex tensors keep every bit, and those of format 1 still open", {
  third <- (quad(c(1 + 2i, -4i)) / 3)$requires_grad_()
  path <- withr::local_tempfile()
  torch$save(list(third = third), path)
  old <- readRDS(test_path("fixtures", "complex-tensors-format-1.rds"))
  for (saved in list(old$third, torch$load(path)$third, unserialize(serialize(third, NULL)))) {
    expect_same(saved$detach(), third$detach())
    expect_true(saved$requires_grad)
  }
  for (dtype in complex_dtypes) {
    expect_same(old[[dtype]], torch$tensor(rbind(c(1i, 2), c(3 - 4i, -0.5)), torch[[dtype]]))
  }
})

test_that("a complex tensor on a GPU gives what it gives on the CPU", {
  use_stand_in()
  run <- function(z) {
    z <- z$requires_grad_()
    w <- -z * Conj(z$t()) + z / 2i
    w$real$add_(z$imag)
    sum(w$real * z$imag)$backward()
    list(w$detach(), z$grad, torch$view_as_complex(torch$stack(list(z$real + z$imag, z$real), -1)))
  }
  values <- matrix(c(1 + 2i, 3, -1i, 2 - 2i), 2)
  results <- run(on_gpu(torch$tensor(values)))
  expect_true(all(vapply(results, function(x) x$is_cuda, NA)))
  expect_identical(lapply(results, as.array), lapply(run(torch$tensor(values)), as.array))
  expect_refused(results[[1]] + torch$tensor(values), "device", "one device")
})
