# What op records are made of. tools/fixtures/record-ops.R runs this file on real PyTorch too, so it keeps to what
# both accept.

op_records <- list()

# One record drives all the tests of an op.
#   ...:    calls, on the inputs named below. The first call names the op.
#   mpfr:   the same function as the first call, on Rmpfr numbers, and `ulps` the error allowed in float128.
#   domain: the range of each argument in that test.
#   smooth: FALSE if differences say nothing about the gradient, or the op is not differentiable in PyTorch.
#   nan:    the positions of the calls whose value is NaN, and so has no differences. Any other NaN is a fault.
#   rough:  TRUE if PyTorch's float64 gradient is itself good only to float32.
#   dtypes: those in which PyTorch is the reference.
#   complex: an alist() of calls to run on complex inputs, in place of the calls above.
op_record <- function(
  ...,
  mpfr = NULL,
  ulps = 0,
  domain = "wide",
  smooth = TRUE,
  nan = integer(),
  rough = FALSE,
  dtypes = pytorch_dtypes,
  complex = NULL
) {
  calls <- as.list(substitute(list(...)))[-1]
  record <- list(
    calls = calls,
    mpfr = mpfr,
    ulps = ulps,
    domain = domain,
    smooth = smooth,
    nan = seq_along(calls) %in% nan,
    rough = rough,
    dtypes = dtypes,
    complex_calls = if (!is.null(complex)) complex else Filter(function(call) length(input_names(call)) > 0, calls)
  )
  op_records[[op_name(calls[[1]])]] <<- record
}

op_name <- function(call) {
  if (deparse1(call[[1]]) %in% c("unsigned", "in_order")) {
    return(op_name(call[[2]]))
  }
  target <- if (identical(call[[1]], quote(`$`))) call else call[[1]]
  if (startsWith(deparse1(target), "torch$")) sub("^torch[$]", "", deparse1(target)) else as.character(target[[3]])
}

integer_dtypes <- c("uint8", "int8", "int16", "int32", "int64")
real_dtypes <- c("float16", "bfloat16", "float32", "float64")
pytorch_dtypes <- c("bool", integer_dtypes, real_dtypes)

# Distinct odd multiples of 1/32: exact in every floating dtype, and away from the kinks at whole numbers.
spread <- function(count, seed) {
  (2 * ((seq_len(count) * 37 + seed * 11) %% 56) + 9) / 32 * (-1)^((seq_len(count) + seed) %/% 2)
}

op_inputs <- list(
  x = list(spread(12, 1), c(3L, 4L)),
  y = list(rev(spread(12, 4)) + 1 / 64, c(3L, 4L)),
  v = list(spread(4, 2) / 2, 4L),
  w = list(spread(3, 3), 3L),
  s = list(1.40625, integer()),
  cube = list(spread(24, 5), c(2L, 3L, 4L)),
  single = list(spread(6, 6), c(2L, 1L, 3L)),
  positive = list(abs(spread(12, 7)), c(3L, 4L)),
  unit = list(abs(spread(12, 8)) / 4, c(3L, 4L)),
  square = list(spread(16, 9) / 2 + 4 * c(diag(4)[, c(2, 1, 4, 3)]), c(4L, 4L)),
  squares = list(spread(18, 10) / 2 + 4 * c(diag(3), diag(3)), c(2L, 3L, 3L)),
  none = list(numeric(), c(0L, 4L)),
  # Differences are not taken at these two.
  ties = list(c(1, 2, 2, 0, -1, 0, -1, 0, 2, 2, 1, 2), c(3L, 4L)),
  special = list(c(NaN, 1.5, -Inf, 0, Inf, -0, -2.5, 1, 0.5, -1, NaN, 2), c(3L, 4L))
)

input_names <- function(call) {
  if (is.name(call)) {
    return(intersect(as.character(call), names(op_inputs)))
  }
  if (!is.call(call)) {
    return(character())
  }
  parts <- if (identical(call[[1]], quote(`$`))) as.list(call)[2] else as.list(call)
  unique(as.character(unlist(lapply(parts, input_names))))
}

# Ties and zeros stay what they are, and matrices stay far from singular.
imaginary_parts <- function(name) {
  values <- op_inputs[[name]][[1]]
  switch(
    name,
    ties = values / 2,
    special = c(1, 0.5, 0, 0, 1, 0, Inf, NaN, -1, 2, NaN, 0),
    rev(spread(length(values), 12 + match(name, names(op_inputs)))) / 4
  )
}

make_input <- function(name, dtype) {
  values <- op_inputs[[name]][[1]]
  if (startsWith(dtype, "complex")) {
    part <- c(complex64 = "float32", complex128 = "float64", complex256 = "float128")[[dtype]]
    real <- make_input(name, part)
    return(torch$complex(real, real$new_tensor(as.list(imaginary_parts(name)))$reshape_as(real)))
  }
  if (dtype %in% c("bool", integer_dtypes)) {
    values[!is.finite(values)] <- 0
    values <- switch(
      dtype,
      bool = 1 * (values > 0),
      uint8 = ceiling(abs(values) * 4),
      sign(values) * ceiling(abs(values) * 4)
    )
  }
  torch$tensor(as.list(values), dtype = torch$float64)$reshape(as.list(op_inputs[[name]][[2]]))$to(torch[[dtype]])
}

make_inputs <- function(call, dtype) sapply(input_names(call), make_input, dtype, simplify = FALSE)

# An index tensor for records.
at <- function(..., shape = -1L) {
  torch$tensor(as.list(as.integer(c(...))), dtype = torch$int64)$reshape(as.list(as.integer(shape)))
}

# For records of factorizations. An update of a symmetric matrix stays symmetric, and squares hide arbitrary signs.
gram <- function(a) a$matmul(a$mH)
unsigned <- function(result) lapply(result_parts(result), function(part) part$mul(part$conj()))
# Eigenvalues along a slanted line, which parts conjugates too, and the moduli of the entries of their vectors.
in_order <- function(result) {
  parts <- result_parts(result)
  ranking <- parts[[1]]$real$add(parts[[1]]$imag$div(3L))$argsort()
  vectors <- lapply(parts[-1], function(v) v$gather(-1L, ranking$unsqueeze(-2L)$expand_as(v))$abs())
  c(list(parts[[1]]$gather(-1L, ranking)), vectors)
}
rank_two <- function(a, b) a$narrow(1L, 0L, 2L)$matmul(b$narrow(0L, 0L, 2L))

# The tensors, or the plain values, in a result.
result_parts <- function(result) {
  if (inherits(result, "torch.Tensor") || is.atomic(result)) {
    return(list(result))
  }
  if (inherits(result, "python.builtin.object")) {
    result <- reticulate::iterate(result, simplify = FALSE)
  }
  unname(do.call(c, lapply(unclass(result), result_parts)))
}

snapshot <- function(part) {
  if (!inherits(part, "torch.Tensor")) {
    return(list(dtype = "plain", shape = integer(), values = if (is.complex(part)) part else as.numeric(part)))
  }
  numbers <- function(x) as.numeric(unlist(x$detach()$to(torch$float64)$flatten()$tolist()))
  list(
    dtype = sub("torch.", "", format(part$dtype), fixed = TRUE),
    shape = vapply(seq_len(part$dim()) - 1L, function(d) as.integer(part$size(d)), 1L),
    values = if (part$is_complex()) {
      complex(real = numbers(part$real), imaginary = numbers(part$imag))
    } else {
      numbers(part)
    }
  )
}

# One number that depends on every differentiable element of a result, or NULL if there is none.
weighted_total <- function(result, all = FALSE) {
  counts <- function(part) inherits(part, "torch.Tensor") && (part$requires_grad || (all && part$is_floating_point()))
  totals <- lapply(Filter(counts, result_parts(result)), function(part) {
    if (part$is_complex()) {
      part <- torch$view_as_real(part$resolve_conj())
    }
    weights <- part$new_tensor(as.list(spread(part$numel(), 12)))
    part$flatten()$mul(weights)$sum()
  })
  Reduce(function(a, b) a$add(b), totals)
}

# The gradient of that number in each input. One that is not reached is zero.
input_gradients <- function(call, inputs) {
  inputs <- lapply(inputs, function(input) input$detach()$requires_grad_())
  total <- weighted_total(eval(call, inputs, environment(input_gradients)))
  if (is.null(total)) {
    return(NULL)
  }
  total$backward()
  lapply(inputs, function(input) if (is.null(input$grad)) torch$zeros_like(input) else input$grad)
}
