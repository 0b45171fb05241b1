values <- matrix(c(1.5, -2, 4, 0.25, 3, -7), 2)

test_that("operators and generics give what they give on a matrix", {
  calls <- alist(
    x + 1,
    2 - x,
    x * x,
    1 / x,
    x^2,
    2^x,
    x %% 2,
    x %/% 2,
    -x,
    +x,
    abs(x),
    sqrt(abs(x)),
    exp(x),
    log(abs(x)),
    log(abs(x), 3),
    ceiling(x),
    round(x, 1),
    x == 3,
    x != 3,
    x < 3,
    x <= 3,
    3 > x,
    x >= 3,
    x > 0 & x < 4,
    x < 0 | x > 3,
    !(x > 0),
    sum(x),
    sum(x, x, 1),
    min(x),
    max(x, 10),
    range(x),
    mean(x),
    t(x),
    aperm(x, c(2, 1)),
    is.na(x / 0 * 0),
    is.finite(1 / (x - 3)),
    mean(x > 0),
    sum((x - 3) / (x - 3), na.rm = TRUE)
  )
  for (call in calls) {
    expected <- eval(call, list(x = values))
    actual <- eval(call, list(x = torch$tensor(values)))$numpy()
    expect_equal(if (is.null(dim(expected))) c(actual) else actual, expected, label = deparse1(call))
  }
  expect_identical(dim(t(torch$ones(3))), c(1L, 3L))
  expect_identical(dim(aperm(torch$ones(2, 3, 4), c(2, 3, 1))), c(3L, 4L, 2L))
})

test_that("operators broadcast, and do not recycle", {
  expect_same(torch$zeros(2, 1) + c(1, 2, 3), rbind(1:3, 1:3))
  expect_refused(torch$zeros(4) + c(1, 2), "shape", "cannot broadcast shapes \\[4\\] and \\[2\\]")
})

test_that("a single truth value works as a condition", {
  one <- torch$tensor(1)
  expect_identical(if (one != 2) "yes", "yes")
  expect_true(isTRUE(one == 1) && one > 0 && !isTRUE(any(torch$zeros(3))))
  expect_silent(stopifnot(all(torch$ones(3) > 0), one == 1))
  expect_error(stopifnot(one == 2))
  flag <- one == 1
  flag$fill_(FALSE)
  expect_identical(if (flag) "stale" else "current", "current")
})

test_that("rTorch's quirks stay", {
  x <- torch$eye(2)
  expect_same(all(x), torch$tensor(0L)$byte())
  expect_same(any(x > 0, dim = 1), torch$ByteTensor(c(1, 1)))
  expect_same(!x, (1 - x)$byte())
  expect_same(as_boolean(x & x), x > 0)
  expect_identical(dim(torch$cat(c(x, x))), c(4L, 2L))
  warned$parts <- NULL
  expect_warning(expect_same(x$max(0)[1L], x$max(0)$indices), "counts from 0")
  expect_refused(x$max(0)$value, "name", "values, indices")
})

test_that("all.equal() compares shapes, and values to a tolerance that suits the dtype", {
  expect_true(all.equal(torch$tensor(values), values + 1e-10))
  expect_match(all.equal(quad(values), quad(values) + 1e-10), "Mean relative difference")
  expect_true(all.equal(quad(values), quad(values) + 1e-20))
  expect_match(all.equal(torch$ones(2), torch$ones(1, 2)), "Shapes")
  expect_true(all.equal(torch$tensor(c(NaN, Inf)), c(NaN, Inf)))
  expect_match(all.equal(torch$tensor(c(1, Inf)), c(1, 2)), "difference: Inf")
})

test_that("tensors print as in PyTorch", {
  expect_identical(names(pytorch$printed), vapply(printing_cases, deparse1, ""))
  for (i in seq_along(printing_cases)) {
    expect_identical(capture_output(print(eval(printing_cases[[i]]))), pytorch$printed[[i]])
  }
  expect_output(print(torch$ones(2, 3)$shape), "torch.Size([2, 3])", fixed = TRUE)
  expect_message(message("x: ", torch$tensor(4.321)), "x: tensor(4.3210)", fixed = TRUE)
  expect_output(str(torch$tensor(values)), "float64 tensor [2, 3] 1.5 -2 4 0.25 3 ...", fixed = TRUE)
})

test_that("the Math group gives what it gives on a matrix", {
  fractions <- matrix(c(0.5, 0.125, 0.75, 0.3, 0.9, 0.25), 2)
  for (name in setdiff(methods::getGroupMembers("Math", recursive = TRUE), "acosh")) {
    expect_equal(
      as.numeric(get(name)(torch$tensor(fractions))),
      as.numeric(suppressWarnings(get(name)(fractions))),
      label = name
    )
  }
  expect_equal(as.numeric(signif(torch$tensor(values * pi), 3)), c(signif(values * pi, 3)))
  expect_identical(as.numeric(cospi(quad(c(0.5, 1, -2.5)))) + 0, c(0, -1, 0))
  expect_same(log(quad(1000), 10), 3)
  expect_identical(log(torch$tensor(3), quad(5))$dtype, torch$float128)
})

test_that("generics that join and reorder give what they give on a matrix or a vector", {
  calls <- alist(
    cbind(x, x),
    cbind(x, 1, x[, 1]),
    rbind(x, c(7, 8, 9)),
    rbind(x[1, ], x[2, ]),
    cbind(c(1, 2), x),
    rev(x),
    rep(x, 2),
    rep(x[1, ], each = 2, length.out = 5),
    sort(x),
    sort(x / (x > 0) * (x > 0), decreasing = TRUE, na.last = TRUE),
    sort(x / (x > 0) * (x > 0)),
    diff(x),
    diff(x[1, ], 2),
    diff(t(x), differences = 2),
    median(x),
    median(x[1, ]),
    quantile(x, c(0.1, 0.5)),
    list(replace(x[1, ], 1, 0), x)[[2]],
    prod(x),
    order(x),
    isSymmetric(x),
    isSymmetric(t(x) %**% x > 0),
    anyNA(x),
    sapply(x, as.numeric)
  )
  for (call in calls) {
    expected <- unname(eval(call, list(x = values, `%**%` = `%*%`)))
    actual <- eval(call, list(x = torch$tensor(values)))
    if (torch$is_tensor(actual)) {
      actual <- if (actual$ndim < 2) as.vector(actual) else as.matrix(actual)
    }
    expect_equal(actual, expected, label = deparse1(call))
  }
  expect_equal(unclass(summary(quad(c(values, NA)))), unclass(summary(c(values, NA))), ignore_attr = TRUE)
  expect_false(isSymmetric(quad(diag(2)) + rbind(c(0, 1e-20), 0)))
})

test_that("statistics beside an infinity or near overflow are base R's", {
  samples <- list(c(1, Inf), c(-Inf, 1), c(-Inf, 1, Inf), c(Inf, 2, Inf, 1), c(-1.5e308, 1.7e308), c(1.5e308, 1.7e308))
  for (numbers in samples) {
    for (x in list(quad(numbers), torch$DoubleTensor(numbers))) {
      for (name in c("median", "quantile", "range", "cummax")) {
        expected <- if (name == "median") quantile(numbers, 0.5) else get(name)(numbers)
        expect_equal(as.numeric(get(name)(x)), unname(expected), tolerance = 1e-14, label = name)
      }
      expect_equal(summary(x)[[4]], 2 * mean(numbers / 2), tolerance = 1e-14)
    }
  }
})

test_that("seq() gives base R's values, in the tensor's dtype", {
  calls <- alist(
    seq(f(0), f(1), length.out = 5),
    seq(f(0), 1, by = 0.1),
    seq(f(1), -2),
    seq(f(0.5), 3),
    seq(f(2), 2, by = 0),
    seq(f(1), by = -0.5, length.out = 3),
    seq(to = f(1), length.out = 2.5),
    seq(f(3), 9, along.with = 1:4),
    seq(f(3), 9, length.out = 1),
    seq(f(3), 9, length.out = 0),
    seq(f(3)),
    seq(f(c(7, 8))),
    seq(along.with = f(c(7, 8))),
    seq(length.out = f(2), from = 4),
    seq.int(f(-1.5e308), 1.7e308, length.out = 4)
  )
  for (call in calls) {
    for (f in list(quad, function(x) torch$tensor(x, dtype = torch$float64))) {
      expect_equal(as.numeric(eval(call)), eval(call, list(f = identity)), tolerance = 1e-15, label = deparse1(call))
    }
  }
  expect_same(seq(quad(0), 1, length.out = 4)[2], quad(1) / 3)
  expect_same(seq(torch$tensor(0), 1, by = 0.1)[11], torch$tensor(1))
  expect_refused(seq(quad(0), 1, by = -1), "argument", "do not lead")
  expect_refused(seq(quad(0), Inf), "argument", "`to` must be one finite number")
  expect_refused(seq(quad(-1e18)), "argument", "longer than R allows")
  expect_refused(weighted.mean(quad(1:3), 1:2), "shape", "each of the 3 elements")
  expect_refused(seq(0, quad(1), length.out = 3), "argument", "first argument")
})

test_that("is.unsorted() tells apart quads that round to one double", {
  close <- 1 + quad(c(0, 2, 1)) * 1e-30
  expect_identical(c(is.unsorted(close), is.unsorted(sort(close)), is.unsorted(quad(c(2, NaN, 1)))), c(TRUE, FALSE, NA))
  expect_true(is.unsorted(quad(c(1, NaN, 1)), na.rm = TRUE, strictly = TRUE))
  expect_false(is.unsorted(quad(c(NaN, NaN)), na.rm = TRUE))
})

test_that("unique(), duplicated() and table() give what they give on R's values", {
  for (values in list(c(3, NaN, 0, 3, -0, NaN, 1.5), 2, numeric(), matrix(c(1, 2, 1, 5, 5, 5), 3))) {
    x <- quad(values)
    expect_identical(as.numeric(unique(x)$double()), as.vector(unique(values)))
    expect_identical(duplicated(x, fromLast = TRUE), as.vector(duplicated(values, fromLast = TRUE)))
    expect_identical(table(v = x), table(v = values))
  }
  guess <- c(10L, 2L, 2L, 10L)
  right <- c(TRUE, FALSE, TRUE, TRUE)
  expect_identical(table(guess = torch$tensor(guess), right = torch$tensor(right)), table(guess, right))
  expect_length(unique(1 + quad(2)^-c(100, 101, 100)), 2)
  expect_refused(unique(quad(1:2), incomparables = 1), "unsupported", "incomparables")
})

test_that("sums and products of integers warn if they wrap", {
  large <- torch$full(3, 2^62, dtype = torch$int64)
  for (f in list(sum, cumsum, prod, cumprod)) {
    expect_warning(f(large), "wraps", class = "quadtorch_warning_precision")
    expect_identical(as.numeric(f(torch$tensor(1:15))), as.numeric(f(1:15)))
  }
  expect_identical(as.character(sum(large * c(1L, 1L, -1L))), "4611686018427387904")
})

test_that("statistics of bytes and of masks are those of R's numbers", {
  pixels <- c(200L, 10L, 255L, 10L, 131L, 250L)
  for (x in list(torch$tensor(pixels, dtype = torch$uint8), torch$tensor(pixels > 100))) {
    values <- as.numeric(x)
    expect_same(fivenum(x), quad(fivenum(values))$double())
    expect_equal(weighted.mean(x, 1:6)$item(), weighted.mean(values, 1:6), tolerance = 1e-15)
    expect_equal(weighted.mean(x)$item(), mean(values), tolerance = 1e-15)
  }
})

test_that("the options that R's own functions give to c() are not taken for elements", {
  expect_same(range.default(quad(3:4)), c(3, 4))
})

test_that("a tensor can be a column of a data frame", {
  x <- quad(1:4) / 3
  frame <- data.frame(g = c(2, 1, 2, 1), v = I(x))
  expect_identical(class(x), class(quad(1)))
  frame$w <- x * 3
  expect_output(print(frame), paste("2 0.", strrep("3", 34), " 1", sep = ""), fixed = TRUE)
  expect_same(frame[-1, ]$w, 2:4)
  expect_same(frame[order(frame$g), ]$w, c(2, 4, 1, 3))
  expect_match(summary(frame)[4, 3], "Mean +:2.5")
  frame[2, "v"] <- 0
  expect_same(x, quad(1:4) / 3)
})

test_that("R's own functions index and join a tensor by R's rules", {
  x <- quad(values)
  expect_identical(rank(x), rank(values))
  expect_same(replace(x, -(1:2), c(8, 9)), replace(values, -(1:2), c(8, 9)))
  expect_same(replace(x, x > 1, 1:3), replace(values, values > 1, 1:3))
  expect_same(replace(torch$tensor(1:2), 1, 0.5), torch$DoubleTensor(c(0.5, 2)))
  expect_same(append(x, 9, 2), append(values, 9, 2))
  expect_identical(ifelse(x > 1, 1, 0), ifelse(values > 1, 1, 0))
  expect_identical(outer(x$double(), 1:2), outer(values, 1:2))
  expect_length(Reduce(c, list(x, x)), 2)
  expect_refused(replace(x, 7, 0), "index", "past the size 6")
})

test_that("no element is dropped or wrapped in silence", {
  for (format in c("%s", "%f")) {
    expect_refused(sprintf(format, torch$arange(3)), "shape", "one element")
  }
  expect_identical(sprintf("%.1f %s", torch$tensor(2), quad("0.1")), "2.0 0.1")
  expect_same(diff(torch$ByteTensor(c(3, 1))), torch$tensor(-2L)$view(1))
  expect_warning(summary(quad(c("1e400", "1"))), "pass their range", class = "quadtorch_warning_precision")
})

test_that("matrix products take a vector for a row or a column as base R does", {
  operands <- list(2, 1:2, 1:3, matrix(2), matrix(1:3, 1), matrix(1:3), matrix(1:6, 2), matrix(1:6, 3))
  for (generic in c("%*%", "crossprod", "tcrossprod")) {
    for (x in operands) {
      for (y in operands) {
        # Base R alone refuses this outer product.
        if (generic == "tcrossprod" && identical(x, matrix(2)) && is.null(dim(y))) {
          next
        }
        expected <- tryCatch(get(generic)(x, y), error = function(condition) NULL)
        actual <- tryCatch(matrix_product(generic, quad(x), y), quadtorch_error_shape = function(condition) NULL)
        if (!is.null(actual)) {
          actual <- if (actual$ndim < 2) matrix(as.numeric(actual), nrow(expected)) else as.matrix(actual)
        }
        expect_equal(actual, expected, label = deparse1(list(generic, x, y)))
      }
    }
  }
})

test_that("plotting a quad tensor is silent", {
  withr::local_pdf(withr::local_tempfile())
  x <- quad(values)
  expect_silent({
    plot(x[1, ], x[2, ])
    lines(1:3, x[1, ])
    image(x)
  })
  plot(quad(c(10, 20)), yaxs = "i")
  expect_equal(par("usr")[3:4], c(10, 20))
})

test_that("print options are PyTorch's", {
  withr::defer(torch$set_printoptions(profile = "default"))
  torch$set_printoptions(precision = 2, threshold = 3, edgeitems = 1)
  expect_output(print(torch$arange(5) / 3), "tensor([0.00,  ..., 1.33])", fixed = TRUE)
})

test_that("every name leads to a help page with an example", {
  pages <- tools::Rd_db("quadtorch")
  part <- function(page, tag) unlist(page[vapply(page, attr, "", "Rd_tag") == tag])
  functions <- Filter(function(name) !inherits(torch_members[[name]], "quadtorch_namespace"), names(torch_members))
  expect_identical(
    setdiff(full_name(c(functions, names(tensor_members))), unlist(lapply(pages, part, "\\alias"))),
    character()
  )
  # That page only points to the generics package.
  pages$reexports.Rd <- NULL
  expect_true(all(lengths(lapply(pages, part, "\\examples")) > 0))
})

test_that("dtypes, devices, sizes and graph nodes have PyTorch's members", {
  x <- leaf(values) * 2
  expect_identical(
    list(x$dtype$is_floating_point, torch$quad$itemsize, x$device$type, x$shape$numel(), x$grad_fn$name(), x$type()),
    list(TRUE, 16L, "cpu", 6, "MulBackward0", "torch.DoubleTensor")
  )
  expect_refused(x$type(sum), "argument", "must be a dtype")
})

test_that("zapsmall(), round() and signif() treat real and complex tensors as base R does", {
  for (values in list(c(123.456789012, 1e-20, -0.25), c(1.23456789012 + 1e-20i, 123.4 - 0.5678i, 0))) {
    x <- quad(values)
    expect_equal(as.vector(expect_silent(zapsmall(x))), zapsmall(values), tolerance = 1e-15)
    expect_equal(as.vector(round(x, 1.6)), round(values, 1.6), tolerance = 1e-15)
    expect_equal(as.vector(signif(x, 3)), signif(values, 3), tolerance = 1e-15)
  }
  expect_identical(signif(torch$tensor(1.26 + 2i), 2)$dtype, torch$complex64)
  expect_identical(format(expect_silent(zapsmall(quadruple(1) / 3, 25))), paste0("0.", strrep("3", 25)))
})

test_that("dim<- fills a copy in column order, so that outer() keeps the dtype", {
  x <- quad(matrix(1:6, 2))
  y <- x
  dim(y) <- c(3, 2)
  expect_same(y, matrix(1:6, 3))
  y$zero_()
  expect_same(x, matrix(1:6, 2))
  expect_same(`dim<-`(x, NULL), 1:6)
  expect_error(dim(x) <- c(4, 2), class = "quadtorch_error_shape")
  thirds <- quad(1:3) / 3
  expect_true(torch$equal(outer(thirds, thirds[1:2], "-"), thirds$unsqueeze(1) - thirds[1:2]))
})

test_that("comparing quad tensors inside lists gives no warning", {
  expect_true(expect_silent(all.equal(list(quad(1) / 3), list(quad(1) / 3))))
  expect_match(expect_silent(all.equal(list(quad(1) / 3), list(quad(1) / 4))), "difference")
})

test_that("graphics draw a tensor as they draw its values", {
  drawing <- function(code, x) {
    grDevices::pdf(NULL)
    on.exit(grDevices::dev.off())
    grDevices::dev.control("enable")
    plot(0:1)
    eval(code)
    lapply(grDevices::recordPlot()[[1]], function(step) step[[2]][-1])
  }
  cases <- list(
    list(c(0.5 + 1i, 1 - 2i), alist(points(x, pch = 3), lines(x), text(x, labels = c("a", "b")))),
    list(c(1, 3, 2), alist(points(x, x), hist(x), barplot(x))),
    list(matrix(c(1, 3, 2, 5), 2), alist(image(x), contour(x), persp(x), contour(x[, 1], x[1, ], x)))
  )
  for (case in cases) {
    for (code in case[[2]]) {
      expect_equal(expect_silent(drawing(code, quad(case[[1]]))), drawing(code, case[[1]]), label = deparse1(code))
    }
  }
  expect_refused(drawing(quote(hist(x)), torch$tensor(1i)), "value", "cannot draw this")
})
