#' Images: MNIST, transforms and grids
#'
#' `torchvision` holds the parts of PyTorch's vision package that digit recognition needs. An image is a tensor where
#' PyTorch's is a PIL image: `uint8` and `[H, W]` until `ToTensor()` has converted it.
#'
#' The readers look for the four IDX files, plain or gzipped, in `root` and in `root/MNIST/raw` or
#' `root/FashionMNIST/raw`. With `download = TRUE` they fetch those that are missing, and keep a file only if it has
#' the published checksum. The option `quadtorch.mirror` names another place to fetch from. A dataset has `$data`,
#' `$targets` and `$classes`.
#' @eval setdiff(op_docs("torchvision"), "@name torchvision")
#' @format A namespace, whose members are reached with `$`.
#' @source MNIST is by Yann LeCun, Corinna Cortes and Christopher Burges. Fashion-MNIST is by Han Xiao, Kashif Rasul
#'   and Roland Vollgraf.
#' @examples
#' transforms <- torchvision$transforms
#' prepare <- transforms$Compose(list(transforms$ToTensor(), transforms$Normalize(0.5, 0.5)))
#' prepare(torch$tensor(matrix(c(0, 51, 204, 255), 2), dtype = torch$uint8))
#' torchvision$utils$make_grid(torch$rand(6, 1, 8, 8), nrow = 3)$shape
#' @include data.R
#' @export
torchvision <- new_namespace("torchvision$")

# A transform is a closure over its data. Saved ones make this call, so its name must never change.
new_transform <- function(name, ...) {
  transform <- list(version = 1L, name = name, ...)
  structure(
    eval(quote(function(image) run_transform(transform, image)), list(transform = transform), topenv()),
    class = "quadtorch_transform",
    srcref = NULL
  )
}

transform_of <- function(f) environment(f)$transform

# `batched` says that the first dim counts images.
run_transform <- function(transform, image, batched = FALSE) {
  switch(
    transform$name,
    ToTensor = image_to_tensor(torch$as_tensor(image), batched),
    Normalize = normalize_image(torch$as_tensor(image), transform$mean, transform$std, transform$inplace),
    Compose = Reduce(
      function(x, f) if (batched) run_transform(transform_of(f), x, TRUE) else f(x),
      transform$transforms,
      image
    )
  )
}

takes_batches <- function(f) {
  inherits(f, "quadtorch_transform") && all(vapply(transform_of(f)$transforms, takes_batches, NA))
}

image_to_tensor <- function(image, batched) {
  if (!(image$ndim - batched) %in% 2:3) {
    abort("shape", "ToTensor() needs an image of shape [H, W] or [H, W, C], not ", shape_text(dim(image)), ".")
  }
  planes <- (if (image$ndim - batched == 2) image$unsqueeze(-3) else image$movedim(-1, -3))$contiguous()
  if (image$dtype == torch$uint8) planes / 255L else planes
}

normalize_image <- function(image, mean, std, inplace) {
  if (!image$is_floating_point() || image$ndim < 3 || !all(c(length(mean), length(std)) %in% c(1, image$size(-3)))) {
    abort("shape", "Normalize() needs a floating image [C, H, W], and one mean and deviation, or one for each channel.")
  }
  per_channel <- function(values) torch$as_tensor(values, image$dtype, image$device)$reshape(-1, 1, 1)
  result <- (image - per_channel(mean)) / per_channel(std)
  if (inplace) image$copy_(result) else result
}

#' @export
format.quadtorch_transform <- function(x, ...) {
  transform <- transform_of(x)
  shown <- function(f) if (inherits(f, "quadtorch_transform")) format(f) else "<function>"
  paste0(
    transform$name,
    "(",
    toString(vapply(transform$transforms, shown, "")),
    python_arguments(transform[intersect(c("mean", "std"), names(transform))]),
    ")"
  )
}

#' @export
print.quadtorch_transform <- function(x, ...) print_line(x)

make_grid <- function(
  tensor = required,
  nrow = 8,
  padding = 2,
  normalize = FALSE,
  value_range = NULL,
  scale_each = FALSE,
  pad_value = 0
) {
  images <- (if (rlang::is_bare_list(tensor)) torch$stack(tensor) else torch$as_tensor(tensor))$detach()
  if (!images$ndim %in% 2:4 || length(images) == 0) {
    abort("shape", "make_grid() needs images of shape [N, C, H, W], not ", shape_text(dim(images)), ".")
  }
  images <- images$reshape(c(rep(1, 4 - images$ndim), dim(images)))
  images <- images$expand(-1, if (images$size(1) == 1) 3 else -1, -1, -1)
  if (check_flag(normalize)) {
    dims <- if (check_flag(scale_each)) 1:3 else 0:3
    if (!is.null(value_range) && length(value_range) != 2) {
      abort("argument", "`value_range` must be NULL, or the lowest value and the highest.")
    }
    value_range <- as.list(value_range)[1:2]
    low <- value_range[[1]] %||% images$amin(dims, TRUE)
    high <- value_range[[2]] %||% images$amax(dims, TRUE)
    images <- (images$clamp(low, high) - low) / torch$clamp(high - low, 1e-5)
  }
  count <- images$size(0)
  if (count == 1) {
    return(images$select(0, 0)$clone())
  }
  across <- min(check_count(nrow, 1, Inf), count)
  down <- ceiling(count / across)
  pad <- function(x, amounts) torch$nn$functional$pad(x, amounts, value = pad_value)
  tiles <- pad(images, c(whole(padding, 0, 1), 0, padding, 0, 0, 0, 0, across * down - count))
  grid <- tiles$unflatten(0, c(down, across))$permute(2, 0, 3, 1, 4)$flatten(3, 4)$flatten(1, 2)
  pad(grid, c(0, padding, 0, padding))
}

help_page("torchvision")
page_arguments(
  mean = "This is subtracted from each channel, and has one value for each.",
  std = "Each channel is then divided by its value in this.",
  transforms = "This is a list of transforms or R functions.",
  tensor = "This is a batch of images, `[N, C, H, W]`, or a list of images.",
  nrow = "This is the number of images in each row of the grid.",
  padding = "This is the number of pixels between two images.",
  normalize = "If `TRUE`, the values are shifted and scaled to lie from 0 to 1.",
  value_range = c(
    "These are the two values that `normalize` sends to 0 and 1. `NULL` takes the smallest and the largest."
  ),
  scale_each = "If `TRUE`, each image is normalized by itself.",
  pad_value = "This is the value of the pixels between the images.",
  root = "This is the folder that holds the files.",
  train = "If `TRUE`, the training set is read, and otherwise the test set.",
  transform = "This function is applied to each image as it is taken.",
  target_transform = "This function is applied to each label as it is taken.",
  download = "If `TRUE`, the files that are missing are fetched."
)
r_op(
  "torchvision$transforms$ToTensor",
  function() new_transform("ToTensor"),
  paste(
    "Returns a transform that converts an image from `[H, W]` or `[H, W, C]` to `[C, H, W]`, and from `uint8` to",
    "fractions of 255."
  )
)
r_op(
  "torchvision$transforms$Normalize",
  function(mean = required, std = required, inplace = FALSE) {
    values <- lapply(list(mean = mean, std = std), function(x) if (is.list(x)) unlist(x) else x)
    if (any(exact_tensor(values$std, "std") == 0)) {
      abort("argument", "`std` cannot be zero.")
    }
    new_transform("Normalize", mean = values$mean, std = values$std, inplace = check_flag(inplace))
  },
  "Returns a transform that computes `(image - mean) / std` for each channel."
)
r_op(
  "torchvision$transforms$Compose",
  function(transforms = required) {
    new_transform(
      "Compose",
      transforms = lapply(check_class(transforms, "list", "a list"), check_function, "transforms")
    )
  },
  "Returns a transform that applies several in turn. Any R function may be among them."
)
r_op(
  "torchvision$utils$make_grid",
  make_grid,
  "Returns one image that lays the images out in a grid, with `nrow` of them in each row."
)
