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
op_help("shape", "The sizes, as a `torch.Size`, which indexes from 1.")
op_help("ndim", "The number of dimensions.")
op_help("dtype", "See [dtypes].")
op_help("size", "The shape, or the size of one dim.")
op_help("dim", "The number of dimensions.")
op_help("numel", "The number of elements.")
op_help("nelement", "The same.")
op_help("stride", "The distance between neighbours along each dim, in elements.")
op_help("storage_offset", "Where the first element lies in the storage.")
op_help("element_size", "The bytes in an element.")
op_help("is_contiguous", "Whether the elements lie in row order, with no gaps.")
op_help("is_floating_point", "Whether the dtype is a floating one.")
op_help("is_complex", "Whether the dtype is a complex one.")
op_help("item", "The only element: a logical, an integer where it fits, or a double.")
op_help("tolist", "The elements as nested lists of vectors.")
op_help("numpy", "The elements as an R array. See [conversion].")
r_op("is_tensor", function(obj) is_tensor(obj), "Whether an object is a tensor.")
op_help("Size", "A shape.")

op_help("set_printoptions", "Changes how tensors print. `profile = \"default\"` resets it.")
op_help("get_num_threads", "How many threads an operation may use.")
op_help("set_num_threads", "Sets that. Results do not depend on it.")
