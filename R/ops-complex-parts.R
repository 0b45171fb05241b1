#' Complex tensors
#'
#' A complex number is a pair of floating numbers: two `float32` in `complex64`, two `float64` in `complex128`, which
#' is R's `complex`, and two `float128` in `complex256`. Make a complex tensor from R's complex numbers with
#' `torch$tensor()` or [quad()], from text such as `"0.1-2i"`, or from two real tensors with `torch$complex()`.
#' `as.complex()`, `as.array()` and `z$item()` bring it back to R.
#'
#' R's `Re()`, `Im()`, `Mod()`, `Arg()` and `Conj()` take any tensor, and have gradients. As in base R, `sort()` and
#' `order()` go by the real part and then the imaginary one, `round()` rounds each part, `isSymmetric()` compares with
#' the conjugate transpose, and `plot()` draws the complex plane.
#' @eval op_docs("complex_tensors")
#' @section Mixing real and complex numbers:
#' A result is complex if any operand is, and its parts have the precision that real operands would give. So `float64`
#' with `complex64` gives `complex128`, `float128` with any complex number gives `complex256`, and `x * 1i` has the
#' precision of `x`. The 16-bit floats give `complex64`. A real tensor never turns complex by itself: its `sqrt()` is
#' NaN below zero, so type `sqrt(x + 0i)` for the complex root.
#'
#' A cast to a real dtype drops the imaginary parts, and so does an assignment into a real tensor. Each gives a warning
#' of class `quadtorch_warning_imaginary`, which `Re()` avoids. A cast to `bool` asks whether the number is zero.
#'
#' An op that has no meaning for complex numbers, such as `max()`, `floor()` or `<`, refuses them with an error of class
#' `quadtorch_error_dtype`. So do the special functions, the distributions, and the layers and losses, apart
#' from `linear()` and `pad()` in `torch$nn$functional`.
#' @section Large, small and infinite numbers:
#' A product or quotient overflows or underflows only if its result does. Its error is a few units in the last place of
#' its larger part. Infinities follow the C standard: a number with an infinite part is infinite even if its other part
#' is NaN, and a finite number over an infinite one is zero. A real factor or divisor acts on each part alone.
#' `is.finite()` needs both parts to be finite, and `is.nan()` and `is.infinite()` are true if either part is so.
#' @section Gradients:
#' A loss must be real. Its gradient in `z = x + iy` is the derivative in `x`, plus `1i` times that in `y`, as in
#' PyTorch. A step against it therefore goes downhill, and the [optimizers] treat the two parts as two real parameters.
#' A real input always gets a real gradient. If `f` has a complex derivative, the gradient of `Re(f(z))` is the
#' conjugate of that derivative.
#' @section On a GPU:
#' A complex tensor can be sent to a GPU, but the CPU does its arithmetic. See [devices].
#' @seealso [dtypes], [casts]
#' @examples
#' z <- quad(c(3 + 4i, 1 - 2i), requires_grad = TRUE)
#' Mod(z)
#' z / Conj(z)
#'
#' sum(Mod(z)^2)$backward()
#' z$grad
#'
#' w <- torch$zeros(2, dtype = torch$complex128)
#' w$imag <- c(1, 2)
#' as.complex(w)
#' @include registry.R
NULL

help_page("complex_tensors")
page_arguments(
  real = "These are the real parts.",
  imag = "These are the imaginary parts."
)
op_help("complex", "Returns the complex numbers `real + 1i * imag`. The two parts broadcast.")
op_help("real", "Returns the real parts, as a view that can be assigned to. A real tensor is its own real part.")
op_help("imag", "Returns the imaginary parts of a complex tensor, as a view that can be assigned to.")
op_help(
  "view_as_real",
  "Returns a real view of a complex tensor, with one more dim, of size 2, that holds the two parts."
)
op_help(
  "view_as_complex",
  "Returns a complex view of a real tensor whose last dim, of size 2, holds the real and imaginary parts. The two",
  "numbers of each pair must be neighbours in memory."
)
op_help("conj", "Returns the complex conjugates, as a copy. A real tensor is its own conjugate.")
op_alias("conj_physical", "conj")
op_help(
  "resolve_conj",
  "Returns the tensor itself. It is here for code from PyTorch, where `conj()` is put off until this is called."
)
op_help(
  "is_conj",
  "Returns `FALSE`. In PyTorch it tells whether a conjugation has been put off, which never happens here."
)
op_help("H", "This is the conjugate transpose of a matrix.")
op_help("mH", "This is the conjugate transpose of each matrix in the last two dims.")
op_help("adjoint", "Returns the conjugate transpose of each matrix in the last two dims.")

#' @export
Complex.quadtorch_tensor <- function(z) {
  switch(
    .Generic,
    Re = z$real,
    Im = if (z$is_complex()) z$imag else z$new_zeros(z$shape),
    Mod = z$abs(),
    Arg = z$angle(),
    Conj = z$conj()
  )
}
