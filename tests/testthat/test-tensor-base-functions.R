# The functions of base, stats and utils that compute on numbers. Those that ask about storage, or act on files and the
# session, are left out.
words <- function(text) scan(text = text, what = "", quiet = TRUE)
swept <- words(
  "%in% %o% %x% abs acos acosh addNA all any anyDuplicated anyNA aperm append apply Arg array arrayInd as.complex
  as.factor as.integer as.list as.logical as.raw as.table asin asinh asplit atan atan2 atanh backsolve beta bitwAnd by
  cbind ceiling chol chol2inv choose col colMeans colSums complex Conj cos cosh cospi crossprod cummax cummin cumprod
  cumsum cut det determinant diag diag<- diff digamma dim<- drop duplicated exp expand.grid expm1 factor factorial
  Filter Find findInterval floor forwardsolve gamma ifelse Im interaction intersect is.element is.finite is.infinite
  is.na is.na<- is.nan is.unsorted isSymmetric jitter kronecker lapply lbeta lchoose length length<- lengths levels<-
  lfactorial lgamma log log10 log1p log2 logb lower.tri Map mapply marginSums match matrix max max.col mean min Mod
  names<- NCOL norm NROW order outer pmax pmin polyroot Position pretty prod proportions psigamma range rank
  rbind rcond Re Reduce rep rep_len rep.int replace rev rle round row rowMeans rowsum rowSums sample scale seq seq_along
  seq_len seq.int sequence setdiff setequal sign signif sin sinh sinpi slice.index solve sort sort.int sort.list split
  sqrt subset sum sweep t table tabulate tan tanh tanpi tapply tcrossprod trigamma trunc union unique unname
  unsplit upper.tri which which.max which.min zapsmall
  approx ave complete.cases convolve cor cov cov2cor density diffinv dist dnorm embed fft filter fivenum IQR lowess mad
  mahalanobis median na.exclude na.fail na.omit plogis pnorm poly qnorm quantile runmed sd setNames spline toeplitz var
  weighted.mean combn head tail"
)

# The numbers and the shape, without names or classes.
bare <- function(x) {
  if (is_tensor(x)) {
    x <- x$double()$numpy()
  }
  # The labels of a quad have all its digits.
  if (is.factor(x)) {
    x <- as.integer(x)
  }
  if (is.list(x)) {
    return(unname(lapply(unclass(x), bare)))
  }
  if (!is.numeric(x) && !is.logical(x)) {
    return(if (is.atomic(x)) as.vector(x))
  }
  values <- replace(as.numeric(x), is.na(x), NA)
  if (length(dim(x)) > 1 && length(x) > 0) array(values, unname(dim(x))) else values
}

# NULL for an error or a warning. A warning about precision excuses no wrong value.
outcome <- function(call, x, y) {
  set.seed(1)
  warned <- FALSE
  note <- function(condition) {
    warned <<- TRUE
    invokeRestart("muffleWarning")
  }
  tryCatch(
    {
      value <- withCallingHandlers(eval(call), quadtorch_warning_precision = note)
      list(bare = bare(value), is_rounded = is.double(value) && any(value %% 0.5 != 0, na.rm = TRUE) && !warned)
    },
    error = function(condition) NULL,
    warning = function(condition) NULL
  )
}

test_that("on a quad tensor, each of R's functions is right, warns or refuses, and leaves the tensor alone", {
  skip_on_cran()
  inputs <- list(c(1.3, 3.1, -2.2, 3.1, 0.7), c(2.1, NaN, -1.3, 5.7), matrix(c(4.1, 1.3, -0.7, 3.1), 2))
  forms <- alist(f(x), f(x, y), f(x, 2), f(x, -1), f(x, c(2, 1)), f(x, 1, sum))
  faults <- character()
  compared <- 0
  for (values in inputs) {
    x <- quad(values)
    y <- x * 2
    for (call in unlist(lapply(swept, function(name) lapply(forms, `[[<-`, 1, as.name(name))))) {
      expected <- outcome(call, values, values * 2)
      actual <- if (!is.null(expected)) outcome(call, x, y)
      compared <- compared + !is.null(actual)
      if (!is.null(actual) && (actual$is_rounded || !isTRUE(all.equal(actual$bare, expected$bare, 1e-12)))) {
        faults <- c(faults, paste(deparse1(call), "of", toString(values)))
      }
    }
    expect_same(x, values)
    expect_identical(attributes(x), attributes(quad(values)))
  }
  # Operators broadcast, where R would recycle these centres.
  expect_identical(setdiff(faults, "mad(x, c(2, 1)) of 4.1, 1.3, -0.7, 3.1"), character())
  expect_gt(compared, 700)
})
