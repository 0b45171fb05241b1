# What the arguments of the members of `torch` mean. A help page lists those that its functions declare.

# The meanings that several pages share. A page gives its own with page_arguments().
common_arguments <- c(
  input = paste(
    "This is the tensor to work on. An R number, vector or array is converted to one.",
    "In a method such as `x$f()`, it is `x`, and the other arguments keep their order.",
    "A method whose name ends in `_` writes its result into `x`. See [tensor] for the terms that these pages use."
  ),
  other = "This is the second operand: a tensor, or an R value that is converted to one.",
  tensors = "These are the tensors to work on, as a list or, where the usage shows `tensors...`, one by one.",
  dim = "This is the dimension to work along. It counts from 0, and -1 is the last.",
  start_dim = "This is the first dimension to merge. It counts from 0, and -1 is the last.",
  end_dim = "This is the last dimension to merge. It counts from 0, and -1 is the last.",
  dim1 = "This is one of the two dimensions that hold the matrices. It counts from 0, and -1 is the last.",
  dim2 = "This is the dimension that holds the columns of the matrices. It counts from 0, and -1 is the last.",
  offset = "This picks the diagonal: 0 is the main one, 1 is the next above it, and -1 is the next below.",
  keepdim = "If `TRUE`, each dimension that is reduced stays in the result with size 1, and otherwise it is dropped.",
  size = "This is the shape of the result, as a vector or, where the usage shows `size...`, as separate numbers.",
  dtype = "This is the [type of the result's elements][dtypes], such as `torch$float64`. `NULL` leaves the default.",
  device = "This is the [device][devices] that holds the result, such as `\"cpu\"` or `\"cuda\"`.",
  requires_grad = "If `TRUE`, operations on the result are recorded, so that it can get a [gradient][autograd].",
  non_blocking = "This is accepted for code from PyTorch, and has no effect.",
  generator = "This is the [generator][generators] to draw from. `NULL` is the default one.",
  A = "This is a matrix, or a batch of matrices that lie in the last two dimensions of a tensor.",
  B = "This holds the right-hand sides, one in each column, or is a vector if there is only one.",
  left = "If `TRUE`, the system is `A X = B`, and otherwise it is `X A = B`.",
  inplace = "If `TRUE`, the result overwrites the input.",
  training = "If `TRUE`, the function acts as it should while a model is trained, and otherwise as in prediction.",
  kernel_size = "This is the size of the sliding window: one number, or one for each dimension that it slides along.",
  stride = "This is how far the window moves at each step. In pooling, `NULL` moves it by its own size.",
  dilation = "This is the distance between the elements that a window reads. With 1 they are neighbours.",
  groups = "The channels are split into this many groups, and each output group reads only its own input group.",
  output_padding = "This many positions are added at the end of each dimension of a transposed convolution's result.",
  output_size = "These are the sizes of the result's last dimensions, which follow the channels.",
  ceil_mode = "If `TRUE`, a last window that runs over the edge is kept, and otherwise it is dropped.",
  return_indices = "If `TRUE`, the result is a list that also has each maximum's place in its channel, counted from 0.",
  count_include_pad = "If `TRUE`, the zeros of the padding count in each mean.",
  divisor_override = "If this is given, each window's sum is divided by it, and not by the number of elements.",
  scale_factor = "This multiplies the size of each dimension after the channels. Give either this or `size`.",
  align_corners = "If `TRUE`, the centres of the corner pixels stay in place, and otherwise the outer edges do.",
  recompute_scale_factor = "If `TRUE`, `scale_factor` only sets the new size, and positions follow from the two sizes.",
  upscale_factor = "The height and the width are multiplied by this whole number.",
  downscale_factor = "The height and the width are divided by this whole number.",
  num_groups = "The channels are standardized in this many groups of equal size.",
  normalized_shape = "These are the sizes of the last dimensions, over which the statistics are taken.",
  momentum = "A running statistic becomes `(1 - momentum) * old + momentum * new` at each batch.",
  padding_idx = "This row of the table, counted from 0, gets no gradient. It suits the label that pads sequences.",
  max_norm = "If this is given, each row that is looked up is first scaled down, in place, to at most this norm.",
  norm_type = "This is the order `p` of the norm that `max_norm` limits.",
  scale_grad_by_freq = "If `TRUE`, each row's gradient is divided by the number of times that the batch uses the row.",
  sparse = "This must be `FALSE`, because there are no sparse gradients.",
  negative_slope = "This is the slope below 0.",
  approximate = "This is `\"none\"` for the exact function, or `\"tanh\"` for its common approximation.",
  threshold = "Where `beta * input` exceeds this, the softplus is `input`. `NULL` is 20, or 80 in `float128`.",
  min_val = "This is the lower bound of the result.",
  max_val = "This is the upper bound of the result.",
  batch_first = "If `TRUE`, the batch is the first dimension and the steps are the second, and otherwise the reverse."
)

own_arguments <- new.env(parent = emptyenv())

# What arguments mean on the current help page, each as one string or as several to be joined. A name such as
# `a, b` gives one meaning to several.
page_arguments <- function(...) {
  names <- strsplit(...names(), ", ", fixed = TRUE)
  meanings <- vapply(list(...), paste, "", collapse = " ")
  own_arguments[[current$page]] <- stats::setNames(rep(meanings, lengths(names)), unlist(names))
}

# The meaning of each argument that the page's functions declare, or NA where there is none.
argument_meanings <- function(page) {
  names <- unique(as.character(unlist(lapply(page_entries(page), `[[`, "parameters"))))
  stats::setNames(c(own_arguments[[page]], common_arguments)[names], names)
}

# Roxygen lines that explain them. Arguments with one meaning share a line.
argument_docs <- function(page) {
  meanings <- argument_meanings(page)
  sharing <- split(sprintf("`%s`", names(meanings)), factor(meanings, unique(meanings)))
  if (length(sharing) > 0) {
    c("@section Arguments of these functions:", paste0("* ", vapply(sharing, toString, ""), ": ", names(sharing)))
  }
}
