#' Making tensors
#'
#' See [conversion] for the dtype that R data takes, and [quad()] for `float128`.
#' @eval op_docs("creation")
#' @examples
#' torch$tensor(list(c(1, 2), c(3, 4)))
#' torch$full(c(2, 2), "0.1", dtype = torch$float128)
#' torch$eye(2)
#' @include registry.R
NULL

help_page("creation")
op(tensor(data), "A copy of R data or of a tensor.", "torch", factory = TRUE)
op(as_tensor(data, dtype = NULL, device = NULL), "The same, but a tensor is kept or cast, with its history.", "torch")
op(
  from_numpy(ndarray, dtype = NULL, device = NULL),
  "The same, for an R array or a NumPy one. See [numpy].",
  "torch",
  same_as = "as_tensor"
)
op(scalar_tensor(s), "A 0-d tensor, of the default dtype.", "torch", factory = TRUE)
op(zeros(...size), "Zeros.", "torch", factory = TRUE)
op(empty(...size), "Zeros too: memory is never left as it was found.", "torch", factory = TRUE)
op(ones(...size), "Ones.", "torch", factory = TRUE)
op(full(size, fill_value), "One value throughout. With a `dtype`, it can be text.", "torch", factory = TRUE)
op(zeros_like(input), "Zeros, with the shape and dtype of `input`.", "torch", factory = TRUE)
op(empty_like(input), "The same.", "torch", factory = TRUE)
op(ones_like(input), "Ones, likewise.", "torch", factory = TRUE)
op(full_like(input, fill_value), "One value, likewise.", "torch", factory = TRUE)
op(new_tensor(input, data), "A copy of data, with the dtype of `x`.", "method", factory = TRUE)
op(new_zeros(input, ...size), "Zeros, likewise.", "method", factory = TRUE)
op(new_ones(input, ...size), "Ones, likewise.", "method", factory = TRUE)
op(new_full(input, size, fill_value), "One value, likewise.", "method", factory = TRUE)
op(eye(n, m = NULL), "The identity matrix.", "torch", factory = TRUE)
