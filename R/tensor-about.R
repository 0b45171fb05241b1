#' Tensors
#'
#' A tensor has two faces. Under `x$` and [torch] it follows PyTorch, and counts from 0. Under R's
#' generics ([generics], [subscripts], [conversion], [printing]) it follows base R, and counts from 1.
#'
#' Tensors are references: views share memory, and an in-place change shows through every alias. No
#' change to a tensor ever alters an R array. `identical()` cannot compare tensors: use
#' `torch$equal()` or `all.equal()`.
#'
#' A tensor survives `saveRDS()`, `save()` and the trip to a parallel worker. A view loads as a copy of
#' its own elements, `requires_grad` is kept, and the graph and `grad` are dropped.
#'
#' Results are always contiguous, where PyTorch's may keep the strides of their input.
#' @eval op_docs("tensor")
#' @examples
#' x <- torch$zeros(2, 3)
#' x$shape
#' x$t()$is_contiguous()
#' @include registry.R
NULL

help_page("tensor")
property("shape", "The sizes, as a `torch.Size`, which indexes from 1.")
property("ndim", "The number of dimensions.", "dim")
property("dtype", "See [dtypes].")
op(size(input, dim = NULL), "The shape, or the size of one dim.", "method")
op(dim(input), "The number of dimensions.", "method")
op(numel(input), "The number of elements.")
op(nelement(input), "The same.", "method", same_as = "numel")
op(stride(input, dim = NULL), "The distance between neighbours along each dim, in elements.", "method")
op(storage_offset(input), "Where the first element lies in the storage.", "method")
op(element_size(input), "The bytes in an element.", "method")
op(is_contiguous(input), "Whether the elements lie in row order, with no gaps.", "method")
op(is_floating_point(input), "Whether the dtype is a floating one.")
op(item(input), "The only element: a logical, an integer where it fits, or a double.", "method")
op(tolist(input), "The elements as nested lists of vectors.", "method")
op(numpy(input), "The elements as an R array. See [conversion].", "method")
r_op("is_tensor", function(obj) is_tensor(obj), "Whether an object is a tensor.")
op(Size(sizes = list()), "A shape.", "torch")

op(
  set_printoptions(
    precision = NULL,
    threshold = NULL,
    edgeitems = NULL,
    linewidth = NULL,
    profile = NULL,
    sci_mode = NULL
  ),
  "Changes how tensors print. `profile = \"default\"` resets it.",
  "torch",
  silent = TRUE
)
op(get_num_threads(), "How many threads an operation may use.", "torch")
op(set_num_threads(n), "Sets that. Results do not depend on it.", "torch", silent = TRUE)
