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
#' @section Terms:
#' * A **dim** is one dimension of a tensor, and its **shape** is the list of their sizes, which is written as in
#'   `[2, 3]`. Dims count from 0, so the rows of a matrix lie along dim 0. A negative dim counts from the end.
#' * The **dtype** is the type of the elements: see [dtypes].
#' * In **row order** the last index changes fastest, where in R's arrays the first does. A tensor is **contiguous** if
#'   its elements lie in memory in that order, with no gaps.
#' * Two tensors **broadcast** if their shapes, lined up from the last dim, agree wherever neither size is 1 or missing.
#'   Those dims are then repeated, so `[2, 3]` and `[3]` give `[2, 3]`. This takes the place of R's recycling.
#' * Operands of different dtypes are **promoted**, which means cast to the one that `torch$result_type()` gives.
#' * A **batch** is a stack of independent cases, such as matrices or images, along the leading dims.
#' * A **view** is a tensor that shares the memory of another: see [views].
#' @eval op_docs("tensor")
#' @examples
#' x <- torch$zeros(2, 3)
#' x$shape
#' x$t()$is_contiguous()
#' @include registry.R
NULL

help_page("tensor")
page_arguments(
  obj = "This is any R object.",
  sizes = "These are the sizes of the dimensions.",
  precision = "This is the number of digits to print after the decimal point.",
  threshold = "A tensor with more elements than this is printed in summary.",
  edgeitems = "A summary shows this many elements at each end of each dimension.",
  linewidth = "This is the number of characters in a line.",
  profile = "This sets all the options at once, and is `\"default\"`, `\"short\"` or `\"full\"`.",
  sci_mode = "`TRUE` always prints in scientific notation, `FALSE` never does, and `NULL` chooses by the values.",
  n = "This is the number of threads."
)
op_help("shape", "This holds the size of each dim, as a `torch.Size`, which is indexed from 1.")
op_help("ndim", "This is the number of dimensions.")
op_help("dtype", "This is the type of the elements. See [dtypes].")
op_help("size", "Returns the shape, or with a `dim` the size of that dimension.")
op_help("dim", "Returns the number of dimensions, where R's `dim()` returns their sizes.")
op_help("numel", "Returns the number of elements.")
op_alias("nelement", "numel")
op_help(
  "stride",
  "Returns the distance in memory between neighbours along each dim, or along `dim`, counted in elements."
)
op_help("storage_offset", "Returns the position of the tensor's first element in its storage, counted from 0.")
op_help("element_size", "Returns the number of bytes in one element.")
op_help("is_contiguous", "Returns `TRUE` if the elements lie in memory in row order, with no gaps.")
op_help("is_floating_point", "Returns `TRUE` if the dtype is a real floating one.")
op_help("is_complex", "Returns `TRUE` if the dtype is a complex one.")
op_help(
  "item",
  "Returns the only element as an R value: a logical, an integer where it fits, a double or a complex number."
)
op_help("tolist", "Returns the elements as nested lists of R vectors.")
op_help("numpy", "Returns the elements as an R array. See [conversion].")
r_op("is_tensor", function(obj) is_tensor(obj), "Returns `TRUE` if `obj` is a tensor.")
op_help("Size", "Returns a shape with these sizes, of the kind that `x$shape` holds.")

op_help("set_printoptions", "Changes how tensors print from now on. `profile = \"default\"` resets every option.")
op_help("get_num_threads", "Returns the number of threads that an operation may use.")
op_help("set_num_threads", "Sets the number of threads that an operation may use. Results do not depend on it.")
