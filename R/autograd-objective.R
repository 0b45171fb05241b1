#' A function of a tensor, for R's optimisers
#'
#' Gives [stats::optim()] and [stats::nlminb()] a value, an exact gradient and an exact Hessian. They pass and
#' get doubles, and everything in between is computed in `dtype`.
#' @param f A function of a vector tensor, and of any further arguments, that returns a tensor with one element.
#' @param dtype The floating dtype in which `f` gets its parameters.
#' @return A list of the functions `fn`, `gr` and `hessian`.
#' @examples
#' rosenbrock <- as_objective(function(p) 100 * (p[2] - p[1]^2)^2 + (1 - p[1])^2)
#' optim(c(-1.2, 1), rosenbrock$fn, rosenbrock$gr, method = "BFGS")$par
#' nlminb(c(-1.2, 1), rosenbrock$fn, rosenbrock$gr, rosenbrock$hessian)$par
#' @export
as_objective <- function(f, dtype = torch$float64) {
  if (missing(f)) {
    abort("argument", "The argument `f` is missing.")
  }
  check_function(f)
  torch$finfo(dtype)
  if (isTRUE(dtype$is_complex)) {
    abort("dtype", "R's optimisers pass real numbers, so `dtype` cannot be complex.")
  }
  parameters <- function(par) {
    if (!is.numeric(par) && !is_tensor(par)) {
      abort("argument", "`par` must be numbers.")
    }
    torch$tensor(if (is.null(dim(par))) array(par) else par, dtype = dtype, requires_grad = TRUE)
  }
  run <- function(x, ...) {
    value <- with(torch$enable_grad(), f(x, ...))
    if (!is_tensor(value) || length(value) != 1) {
      abort("shape", "`f` must return a tensor with one element.")
    }
    if (value$is_complex()) {
      abort("dtype", "`f` must return a real number, and gave a complex one.")
    }
    value
  }
  list(
    fn = function(par, ...) run(parameters(par), ...)$item(),
    gr = function(par, ...) {
      x <- parameters(par)
      stats::setNames(as.numeric(scalar_gradients(run(x, ...), list(x), FALSE)[[1]]$double()), names(par))
    },
    hessian = function(par, ...) {
      # As a vector in column order, which is how R counts the parameters.
      shape <- rev(dim(parameters(par)))
      second <- hessian(function(flat) run(flat$view(shape)$T, ...), as_column(parameters(par)))
      matrix(
        as.numeric(second$double()),
        length(par),
        dimnames = if (!is.null(names(par))) list(names(par), names(par))
      )
    }
  )
}
