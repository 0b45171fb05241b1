off_by <- function(new, old, x) ((predict(new, x) - predict(old, x))$norm() / predict(old, x)$norm())$item()

# Makes the second half of a layer's channels copies of the first.
duplicate <- function(...) {
  for (x in do.call(c, lapply(list(...), function(layer) unname(layer$state_dict())))) {
    if (x$ndim > 0) x$narrow(0, nrow(x) / 2, nrow(x) / 2)$copy_(x$narrow(0, 0, nrow(x) / 2))
  }
}
