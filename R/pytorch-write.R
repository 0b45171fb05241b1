#' Writing a model for PyTorch
#'
#' `write_pytorch()` writes a model as Python source and a file of weights, so that someone who has only PyTorch can
#' run it and train it further. It takes any model that can be [traced][tracing], such as the results of
#' [prune_channels()] and [low_rank()]. Writing needs no Python.
#'
#' `name.py` has one `nn.Module` class, with a line for each layer in `__init__()` and a line for each step in
#' `forward()`. Its function `load()` makes the model, reads `name.safetensors` from the same folder, and returns the
#' model in evaluation mode. It needs the Python packages `torch` and `safetensors`:
#'
#' ```python
#' import small
#' model = small.load()
#' ```
#'
#' * The batch size and the other sizes that the trace could follow stay free. An input that the traced model would
#'   refuse for its shape raises a `ValueError`.
#' * Layers and tensors keep their names, and shared ones stay shared. A name that every PyTorch module has already,
#'   such as `type`, gains an underscore. The arguments of `forward` become valid Python names.
#' * A list of results becomes a dict if all its items have names, and otherwise a tuple.
#' * PyTorch has no `float128`, so such weights and steps become `float64`, with a warning of class
#'   `quadtorch_warning_precision`.
#' * Layers that PyTorch lacks, such as `KAN` and attention that has lost heads, are defined in the file.
#' * One error, of class `quadtorch_error_unsupported`, lists all that cannot be written: hooks on a layer, a
#'   `torch$autograd$Function`, a generator of random numbers, and the special functions that PyTorch lacks.
#'
#' It replaces only files that it wrote, which it knows by the first line of `name.py`. So your own `model.py` or
#' `model.safetensors` is safe. Both files are complete before either takes the place of an older one.
#' @param model A module. It is not changed.
#' @param name The path of the files, without an extension. Its last part must be a name that Python can import: ASCII
#'   letters, digits and underscores, with no digit first.
#' @param example An input for the model: a tensor, or a list with one for each argument of `forward`. A model that has
#'   been traced can do without.
#' @returns The paths of the two files, invisibly.
#' @seealso [write_safetensors()] for the weights alone, and `vignette("pruning")`.
#' @examples
#' nn <- torch$nn
#' model <- nn$Sequential(hidden = nn$Linear(4, 8), relu = nn$ReLU(), head = nn$Linear(8, 2))
#' files <- write_pytorch(model, file.path(tempdir(), "small"), torch$randn(3, 4))
#' writeLines(readLines(files[1]))
#' unlink(files)
#' @export
write_pytorch <- function(model, name, example = NULL) {
  check_model(model)
  paths <- paste0(checked_module_path(name), c(".py", ".safetensors"))
  module <- traced_for_writing(model, example)
  graph <- graph_of(module)
  is_traced_on_example <- is.null(example) || is.null(graph_of(model))
  inputs <- if (is_traced_on_example) example_of(graph) else example_inputs(model, example)$values
  out <- new_py_file(module, example_values(module, inputs))
  class <- py_identifier(if (is_builtin(model)) camel_case(basename(name)) else class_name(model), out$taken)
  out$taken <- c(out$taken, class)
  add_contents(out, module, root_place)
  forward <- py_forward(out, graph)
  if (length(out$failures) > 0) {
    abort(
      "unsupported",
      "PyTorch has nothing to stand for these parts of the model: ",
      toString(unique(out$failures)),
      "."
    )
  }
  source <- py_source(out, class, forward)
  weights <- lapply(out$tensors, function(x) real_view(x$detach()$cpu()$to(written_dtype(out, x$dtype))))
  if (out$rounds) {
    warn("precision", "PyTorch has no float128, so the model's quad weights and steps are rounded to float64.")
  }
  writing(paths[1], function(file) {
    with_connection(file(file, "wb"), function(connection) writeLines(source, connection))
    write_safetensors(weights, paths[2], c(format = "pt"))
  })
  invisible(paths)
}

checked_module_path <- function(name) {
  path <- checked_path(name)
  stem <- basename(path)
  if (!is_py_identifier(stem) || !endsWith(path, stem)) {
    abort("argument", "`name` must end in a name that Python can import, with no extension, not in \"", stem, "\".")
  }
  if (stem %in% c("torch", "safetensors", "numpy", "math", "pathlib")) {
    abort("argument", "A file named \"", stem, ".py\" would hide a package that it needs. Choose another `name`.")
  }
  if (any(dir.exists(paste0(path, c(".py", ".safetensors"))))) {
    abort("file", "Cannot write \"", name, "\": a folder has the name of one of its files.")
  }
  check_own_files(paste0(path, c(".py", ".safetensors")))
  name
}

py_heading <- "\"\"\"A model from the R package quadtorch."

# "model.py" and "model.safetensors" are also the usual names of the original's source and weights.
check_own_files <- function(paths) {
  heading <- charToRaw(py_heading)
  taken <- paths[which(file.size(paths) > 0)]
  is_own <- paths[1] %in%
    taken &&
    identical(reading(paths[1], function(file) bytes_at(file, 0, length(heading))), heading)
  if (length(taken) > 0 && !is_own) {
    abort(
      "file",
      "Cannot write \"",
      taken[1],
      "\": it exists, and is not part of a model that write_pytorch() wrote. Choose another `name`, or remove it."
    )
  }
}

camel_case <- function(name) gsub("(?:^|_+)(.)", "\\U\\1", name, perl = TRUE)

# A traced module in evaluation mode that calls only built-in layers, on the model's own tensors. A model that has a
# graph is traced again only if it must be, since that may fix more of its sizes.
traced_for_writing <- function(model, example) {
  copy <- copy_module(model, share = is_tensor)$eval()
  graph <- graph_of(copy)
  if (is.null(graph)) {
    return(symbolic_trace(copy, example %||% required)$eval())
  }
  if (open_sequentials(copy) && !has_hooks(copy)) {
    return(copy)
  }
  traced <- symbolic_trace(copy, example %||% example_of(graph))$eval()
  assign("guards", graph$guards, graph_of(traced))
  traced
}

# All that is gathered while a model is written: see pytorch-values.R.
new_py_file <- function(module, values) {
  tables <- c("code", "expressions", "variables", "counts", "members", "seen")
  as_table(c(
    lapply(stats::setNames(nm = tables), function(name) as_table()),
    list(module = module, values = values, taken = py_reserved(), root_names = names(state_of(module)$kinds)),
    list(init = character(), tensors = list(), repeats = list(), failures = character(), constants = 0L, rounds = FALSE)
  ))
}

py_load <- function(out, class) {
  entry <- function(key) paste0("weights[", py_string(key), "]")
  complex <- vapply(names(Filter(is_complex_tensor, out$tensors)), entry, "")
  py_block(
    "def load()",
    c(
      "\"\"\"The model with its weights, in evaluation mode.\"\"\"",
      "weights = load_file(str(Path(__file__).with_suffix(\".safetensors\")))",
      paste0(complex, " = torch.view_as_complex(", complex, ")", recycle0 = TRUE),
      vapply(out$repeats, function(keys) paste(entry(keys[1]), "=", entry(keys[2])), ""),
      paste("model =", py_call(class)),
      "model.load_state_dict(weights)",
      "return model.eval()"
    )
  )
}

py_source <- function(out, class, forward) {
  base <- if (is_numbered(out$module)) "nn.ModuleList" else "nn.Module"
  init <- py_block("def __init__(self)", c("super().__init__()", out$init))
  definitions <- c(
    unname(py_helpers()[names(py_helpers()) %in% out$helpers]),
    list(py_block(paste("class", py_call(class, base)), c(init, "", forward)), py_load(out, class))
  )
  body <- unlist(lapply(definitions, function(lines) c("", "", lines)))
  uses <- function(name) any(grepl(paste0("\\b", name, "[.]"), body, perl = TRUE))
  c(
    paste(py_heading, "load() returns it with its weights, which lie beside this file.\"\"\""),
    "",
    if (uses("math")) "import math",
    "from pathlib import Path",
    "",
    "import torch",
    if (uses("F")) "import torch.nn.functional as F",
    "from safetensors.torch import load_file",
    "from torch import nn",
    body
  )
}
