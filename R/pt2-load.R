#' Loading a network that PyTorch exported
#'
#' `torch$export$load()` reads a `.pt2` file, which holds a network's weights together with all that it computes. Its
#' `$module()` is a [traced][tracing] module, which can be run, trained, cast to any dtype, printed, plotted, saved and
#' pruned. Python is not needed. In Python, the file is written like this:
#'
#' ```python
#' batch = {0: torch.export.Dim.DYNAMIC}
#' program = torch.export.export(model.eval(), (example,), dynamic_shapes=(batch,))
#' torch.export.save(program, "net.pt2")
#' ```
#'
#' @section The module:
#' * PyTorch's layers become ours under the same paths, such as `layer1.0.conv1`, so `$state_dict()` has PyTorch's
#'   names. Tied weights stay tied. The blocks around the layers only hold them, and cannot be called.
#' * A layer whose weight is computed at each call, as by `weight_norm()` or `torch.nn.utils.prune`, runs as those
#'   steps, and cannot be pruned. PyTorch's `remove_parametrizations()` and `prune.remove()` make it plain again.
#' * Each call of `$module()` gives a new copy, on the CPU, in the mode that the model was exported in. `$train()` and
#'   `$eval()` switch dropout and batch normalization. Any other choice that `forward` made stays as it was. A file
#'   from evaluation mode does not record the dropout inside attention, which is then 0.
#' * `$to(dtype)` also changes the floating dtypes that `forward` named, as in `x.float()`, and those of the tensors
#'   that it makes. For that, the module may have empty buffers with names like `like_float32`. Constants and Python's
#'   numbers keep the digits that the file has.
#' * It takes the tensors that `forward` took, by position or by name. Those in a list or a dict are taken one by one.
#'   An argument that was not a tensor is fixed at its value, and is left out. Tuples and dicts come back as lists.
#'
#' The program also has `$state_dict` and `$graph`, which are those of the module.
#' @section Sizes:
#' A size that was exported as dynamic may vary within its range, and the others must be the example's. A fixed batch
#' size is set free if no number in the graph can have come from it, as in a ResNet. That takes for granted that
#' `forward` did not branch on it. Where it stays fixed, `predict()`, [prune_channels()], [low_rank()] and
#' [layer_covariances()] cut their data into batches of that size, which is slower, and the smaller model keeps it too.
#' `$module(check_guards = FALSE)` checks no sizes, and is right only if `forward` never used them. Conditions that
#' PyTorch stores as Python code, such as that a size is even, are not checked.
#' @section Files from others:
#' Nothing in the file is run as R or Python code, and its graph can name only operations on tensors. If it needs some
#' that are lacking here, one error lists them all. Among those are `torch.cond()`, custom ops and quantized ops.
#'
#' The file must have major version 8 of the export schema, with weights stored as raw elements, as PyTorch 2.13 writes
#' it. These limits are checked as it is read:
#'
#' | | |
#' |---|---|
#' | each JSON member | 128 MB, nested 64 deep |
#' | the graph | 100,000 each of nodes, values and tensors, and 1,000 inputs |
#' | the path of a layer | 64 parts |
#' | the members and the tensors made from them | 100 times the size of the file, and 64 MB more |
#' | the example inputs | 2^31 elements |
#'
#' Loading runs none of the graph. Like any model, one from a stranger can take much time and memory when it runs.
#' @eval op_docs("exported-programs")
#' @seealso [prune_channels()], [low_rank()]
#' @examples
#' net <- torch$export$load(system.file("extdata", "resnet.pt2", package = "quadtorch"))$module()
#' net$layer1[["0"]]$conv1
#' images <- torch$randn(2, 3, 16, 16)
#' net(images)
#' net$to(torch$float128)(images$quad())
#' @include registry.R objects.R
NULL

object_kind(
  "ExportedProgram",
  properties = list(
    graph = function(self) graph_object(self$root),
    state_dict = function(self) self$root$state_dict()
  ),
  methods = list(module = function(self, check_guards = TRUE) {
    module <- copy_module(self$root)
    if (!check_flag(check_guards)) {
      assign("guards", NULL, graph_of(module))
    }
    module
  }),
  describe = function(self) {
    paste0(
      "An exported program of ",
      parameter_count(self$root),
      " parameters, which takes ",
      toString(placeholders(graph_of(self$root))),
      ". `$module()` gives its module.",
      if (self$root$training) " It is in training mode: call `$eval()` on that module before you test it."
    )
  }
)

load_pt2 <- function(file) {
  archive <- open_pt2(file)
  program <- pt2_program(archive)
  tensors <- c(pt2_tensors(archive, "weights"), pt2_tensors(archive, "constants"))
  # A layer draws its first weights as it is made.
  root <- keeping_random_state(untraced(imported_module(program, as_table(tensors))))
  new_object("ExportedProgram", "exported_program", root = root)
}

help_page("exported-programs")
page_arguments(
  f = "This is the path of the `.pt2` file."
)
r_op(
  "export$load",
  function(f = required) reading_as(c("pt2", "zip"), f, load_pt2),
  "Reads the file at this path, and returns the exported program. Call `$module()` on that to get a module."
)
