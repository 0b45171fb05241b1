#' Saving tensors, and loading PyTorch's files
#'
#' `torch$save()` writes R's own `.rds`, so `readRDS()` opens it too, and every dtype keeps every bit. PyTorch cannot
#' read it: use [write_safetensors()] to hand tensors over. All of quadtorch's writers write to a temporary file and
#' rename it, so a failure leaves the old file whole.
#'
#' `torch$load()` reads those files, and also the `.pt`, `.pth` and `.ckpt` files of Python's `torch.save()`, with no
#' Python. It tells them apart by their contents. Give a state dict to the `load_state_dict()` of a module, an
#' [optimizer][optimizers] or a [scheduler][schedulers].
#'
#' `map_location` is the device for all the tensors, wherever they were saved. It may also be a list that sends devices
#' to one device, as in `list("cuda:0" = "cpu")`, or a function such as `function(storage, location) storage`, which is
#' asked once.
#'
#' @section Across versions:
#' Tensors, modules, graphs, optimizers and distributions that one release saved open in every later one. R also saves
#' the code of any function that they hold. Saved copies of tensor functions, layers' constructors and [quad()] go on
#' working. A saved copy of another of our functions, such as [low_rank()], or of an object's method, such as
#' `optimizer$step`, may give an error in a later release. Save the object, or call the function by name from one of
#' your own.
#'
#' @section What PyTorch's values become:
#' | in Python | in R |
#' |---|---|
#' | a tensor or `Parameter` | the same, with its strides and `requires_grad`. Tensors that shared memory still do |
#' | a `dict`, `OrderedDict` or `Counter` | a named list. Keys become text, so the key `0` is the name `"0"` |
#' | a `list` or `set` | a vector if it holds only numbers, only strings or only booleans, and otherwise a list |
#' | a `tuple` | a list |
#' | an `int` | an integer, or a double if it needs one. From 2^53 on it is a string of all its digits, for [quad()] |
#' | `None`, `bool`, `float`, `complex`, `str` | `NULL`, a logical, a double, a complex number, a string |
#' | `bytes`, and text that R cannot hold | a raw vector |
#' | `torch.Size`, a dtype, a device | the same |
#'
#' Unsigned and 8-bit floating types widen, as in [read_safetensors()]. A view that PyTorch marks as conjugated or
#' negated has the right values, in memory of its own. Python attributes of a tensor or a dict are dropped. Both the zip
#' format and the one before PyTorch 1.6 are read, with pickle protocols 2 to 5.
#'
#' A whole pickled model, or any other Python class, gets an error that names it: save its `state_dict()` instead. So do
#' TorchScript archives, NumPy's arrays, and sparse, quantized and nested tensors.
#'
#' @section Files from strangers:
#' PyTorch's files are always read as data, and nothing in them is run, whatever `weights_only` is. One is refused if:
#'
#' * it is cut short, a checksum is wrong, or a tensor reaches outside its storage;
#' * its pickle, which is all but the tensors' elements, has over 100 MB, 10 million instructions or a million
#'   containers. That is room for about 150,000 tensors;
#' * it nests more than 100 deep, holds itself, or has an integer of over 255 bytes;
#' * it repeats its lists so often that they hold a million more values than the pickle has bytes;
#' * it reads one storage as more than four types, or would inflate to over 100 MB and 100 times its size.
#'
#' Time grows in step with the pickle, so one that comes near the limits on instructions or containers can take a minute
#' or more. You can interrupt it.
#'
#' An `.rds` file, under any name, can hold R code. `weights_only = TRUE` refuses one that is compressed or holds a
#' function, an environment or a call, and so also a saved module or optimizer, but not their state dicts. Pass it for
#' any file that you did not make. R's own reader then reads it, and the limits above do not apply.
#' @eval op_docs("saving")
#' @examples
#' path <- tempfile()
#' torch$save(list(weights = quad("0.1"), step = 3), path)
#' torch$load(path, weights_only = TRUE)$weights
#' unlink(path)
#' @include registry.R
NULL

mapped_device <- function(map_location) {
  if (is.function(map_location)) {
    map_location <- map_location(torch$empty(0), "cpu")
    map_location <- if (is_tensor(map_location)) map_location$device else map_location
  }
  if (is.list(map_location) || length(map_location) > 1) {
    devices <- unique(lapply(map_location, usable_device))
    if (length(devices) != 1) {
      abort("argument", "`map_location` must send all tensors to one device.")
    }
    return(devices[[1]])
  }
  usable_device(map_location)
}

help_page("saving")
page_arguments(
  obj = "This is a tensor, or any R value that holds some.",
  f = "This is the path of the file.",
  map_location = "This is the device to put the tensors on. `NULL` is the CPU.",
  weights_only = "If `TRUE`, an `.rds` file that could hold R code is refused."
)
r_op(
  "save",
  function(obj = required, f = required) {
    force(obj)
    writing(f, function(file) saveRDS(obj, file, compress = FALSE))
  },
  "Saves a tensor, or any R value that holds some."
)
r_op(
  "load",
  function(f = required, map_location = NULL, weights_only = NULL) {
    device <- mapped_device(map_location)
    only_data <- !is.null(weights_only) && check_flag(weights_only)
    reading_as(c("checkpoint", "rds", "zip"), f, function(file) {
      start <- readBin(file, "raw", 2)
      if (identical(start, charToRaw("PK"))) {
        return(read_zip_checkpoint(file, device))
      }
      if (identical(start[1], as.raw(0x80))) {
        return(read_legacy_checkpoint(file, device))
      }
      if (only_data) {
        with_connection(file(file, "rb", raw = TRUE), function(connection) check_only_data(connection, file.size(file)))
      }
      saved <- tryCatch(readRDS(file), simpleError = function(condition) {
        abort("format", "it is not a whole file of torch.save() or torch$save(). R says: ", conditionMessage(condition))
      })
      if (device$type == "cpu") saved else all_moved(saved, device)
    })
  },
  paste(
    "Returns the value in a file from `torch$save()`, or in one of PyTorch's. Its tensors are on the CPU, or on",
    "`map_location`."
  )
)
