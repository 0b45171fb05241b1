#' Complex tensors
#'
#' @eval op_docs("complex_tensors")
#' @include registry.R
NULL

help_page("complex_tensors")
op_help("complex", "Complex numbers from their real and imaginary parts, which broadcast.")
op_help("real", "The real parts, as a view that can be assigned to. A real tensor is its own real part.")
op_help("imag", "The imaginary parts of a complex tensor, likewise.")
op_help("view_as_real", "A real view with one more dim, of size 2, that holds the two parts.")
op_help("view_as_complex", "The reverse. The two numbers of each pair must be neighbours in memory.")
op_help("conj", "The conjugates, as a copy. A real tensor is its own conjugate.")
op_help("conj_physical", "The same.")
op_help("resolve_conj", "The tensor itself. It is here for code from PyTorch, where `conj()` is put off until then.")
op_help("is_conj", "Always `FALSE`, for the same reason.")
op_help("H", "The conjugate transpose of a matrix.")
op_help("mH", "The conjugate transpose of each matrix in the last two dims.")
op_help("adjoint", "The same.")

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
