# No double can tell the values of `x` apart.
close_frame <- function() data.frame(group = c("a", "b", "a", "b"), x = 1 + quadruple(c(3, 1, 4, 1)) / 1e25)

expect_offsets <- function(x, offsets) {
  testthat::expect_s3_class(x, "quadruple")
  testthat::expect_identical(as.character(x), as.character(1 + quadruple(offsets) / 1e25))
}

test_that("as.data.frame() shapes and names as it does for doubles", {
  for (x in list(c(a = 1, b = 2), matrix(1:4 / 2, 2, dimnames = list(c("a", "b"), NULL)), array(1:8 / 2, c(2, 2, 2)))) {
    expected <- as.data.frame(x)
    expected[] <- lapply(expected, quadruple)
    x <- quadruple(x)
    expect_identical(as.data.frame(x), expected)
  }
})

test_that("base R's verbs keep a column's digits", {
  frame <- close_frame()
  expect_output(print(frame), "1 +a 1.0000000000000000000000003")
  expect_offsets(frame[frame$group == "a", "x"], c(3, 4))
  expect_offsets(frame[order(frame$x), ]$x, c(1, 1, 3, 4))
  expect_offsets(rbind(frame, frame[1, ])$x, c(3, 1, 4, 1, 3))
  expect_offsets(split(frame, frame$group)$b$x, c(1, 1))
  expect_offsets(merge(frame, data.frame(group = "a", y = 1))$x, c(3, 4))
  expect_offsets(merge(frame, frame[3, ], by = "x")$x, 4)
  expect_offsets(aggregate(x ~ group, frame, max)$x, c(4, 1))
  expect_offsets(aggregate(group ~ x, frame, length)$x, c(1, 3, 4))
})

test_that("write.csv() writes every bit", {
  frame <- data.frame(x = quadruple(c(1, 2, NA)) / 7)
  read <- function(lines, ...) utils::read.table(text = lines, header = TRUE, colClasses = "character", ...)$x
  expect_identical(quadruple(read(printed(write.csv(frame)), sep = ",")), frame$x)
  expect_identical(read(printed(write.csv2(frame)), sep = ";"), chartr(".", ",", as.character(frame$x)))
})

test_that("vctrs sorts and compares by every bit", {
  skip_if_not_installed("vctrs")
  sorted <- quadruple(c("-Inf", "-1e4000", "-1.000000000000000000000000000000001", "-1", "0", "1e-4000", "1/3", "Inf"))
  shuffle <- c(5, 3, 8, 1, 7, 2, 4, 6)
  expect_identical(vctrs::vec_sort(sorted[shuffle]), sorted)
  expect_identical(vctrs::vec_unique(quadruple(c(0, -0, NA, NaN, NA))), quadruple(c(0, NA, NaN)))
  expect_identical(vctrs::vec_slice(sorted, c(7, NA)), sorted[c(7, NA)])
  expect_identical(vctrs::vec_c(a = 0.1, b = sorted[7], c = NA), quadruple(c(a = "0.1", b = "1/3", c = NA)))
  expect_identical(vctrs::vec_slice(quadruple(diag(2)) / 3, 2), quadruple(cbind(0, 1)) / 3)
  expect_identical(vctrs::vec_cast(quadruple(0.1), double()), 0.1)
  expect_error(vctrs::vec_cast(sorted, double()), class = "vctrs_error_cast_lossy")
})

test_that("vctrs moves quads of every size unchanged", {
  skip_if_not_installed("vctrs")
  withr::local_seed(5)
  powers <- c(-16494, -16440, -1500, -1074, -500, 500, 1023, 1024, 1500, 16382, sample(-16000:16000, 200))
  x <- c(sqrt(quadruple(stats::runif(length(powers), 1, 4))) * c(-1, 1) * quadruple(2)^powers, NA, NaN, Inf)
  expect_identical(as.character(vctrs::vec_slice(x, rev(seq_along(x)))), rev(as.character(x)))
  expect_identical(vctrs::vec_order(x[-(211:212)]), order(x[-(211:212)]))
})

test_that("dplyr's verbs keep a column's digits", {
  skip_if_not_installed("dplyr")
  frame <- tibble::as_tibble(close_frame())
  expect_output(print(frame), "<quad>.*1.0000000000000000000000003")
  expect_offsets(dplyr::filter(frame, x > min(x))$x, c(3, 4))
  expect_offsets(dplyr::arrange(frame, x)$x, c(1, 1, 3, 4))
  expect_offsets(dplyr::arrange(frame, dplyr::desc(x))$x, c(4, 3, 1, 1))
  expect_offsets(dplyr::mutate(dplyr::group_by(frame, group), x = max(x))$x, c(4, 1, 4, 1))
  expect_offsets(dplyr::summarise(dplyr::group_by(frame, group), x = min(x))$x, c(3, 1))
  expect_offsets(dplyr::count(frame, x)$x, c(1, 3, 4))
  expect_offsets(dplyr::distinct(frame, x)$x, c(3, 1, 4))
  expect_offsets(dplyr::inner_join(frame, frame[3, ], by = "x")$x, 4)
  expect_offsets(dplyr::left_join(data.frame(group = c("a", "c")), frame[1, ], by = "group")$x, c(3, NA))
  expect_offsets(dplyr::bind_rows(data.frame(x = 1), frame[1, ], data.frame(y = 1))$x, c(0, 3, NA))
  expect_offsets(dplyr::if_else(c(TRUE, FALSE, NA, TRUE), frame$x, rev(frame$x)), c(3, 4, NA, 1))
})

test_that("base graphics plot the nearest doubles", {
  withr::local_pdf(NULL)
  limits <- function(x) {
    plots <- expression(plot(x), plot(x, x^2), plot(y ~ x, data.frame(x, y = -x)), hist(x), barplot(x), boxplot(x))
    lapply(plots, function(code) {
      eval(code)
      graphics::par("usr")
    })
  }
  expect_equal(expect_silent(limits(quadruple(1:9) / 7)), limits(1:9 / 7))
})

test_that("ggplot2 plots the nearest doubles", {
  skip_if_not_installed("ggplot2")
  withr::local_pdf(NULL)
  drawn <- function(x) {
    plot <- ggplot2::ggplot(data.frame(x), ggplot2::aes(x, x^2, colour = x)) +
      ggplot2::geom_point() +
      ggplot2::geom_line()
    print(plot)
    layer <- ggplot2::layer_data(plot)
    list(as.double(layer$x), as.double(layer$y), layer$colour)
  }
  expect_equal(expect_silent(drawn(quadruple(1:9) / 7)), drawn(1:9 / 7))
  on_log_scale <- ggplot2::ggplot(data.frame(x = (quadruple(1:5) / 7)^2), ggplot2::aes(x, x)) + ggplot2::scale_y_log10()
  expect_equal(as.double(ggplot2::layer_data(on_log_scale + ggplot2::geom_point())$y), 2 * log10(1:5 / 7))
})

test_that("a data frame's quadruples reach a tensor with every digit", {
  frame <- data.frame(third = quadruple(1:2) / 3, double = c(0.1, NA), whole = 1:2)
  expected <- torch$stack(list(quad(1:2) / 3, quad(c(0.1, NaN)), quad(1:2)), 1)
  expect_same(quad(frame), expected)
  expect_same(torch$tensor(frame), expected)
  expect_same(in_quad(quad(frame), strict = TRUE), expected)
  expect_same(quad(cbind(frame, text = c("0.1", "1e-4000")))[, 4], quad(c("0.1", "1e-4000")))
  expect_same(quad(cbind(frame, z = 2i))[, 1], quad(1:2) / 3 + 0i)
  expect_same(quad(read_quad(text = "0.1,0.2\n0.3,0.4")), quad(rbind(1:2, 3:4)) / 10)
})
