# The files of tools/fixtures/record-pt2.py.

pt2_path <- function(name) test_path("fixtures", "pt2", paste0(name, ".pt2"))
pt2_module <- function(name) torch$export$load(pt2_path(name))$module()

# The `inputs`, PyTorch's `outputs` in float32 and its `doubles` in float64, its `gradient_norms`, how its `layers`
# print, and the `names` of its state dict.
pt2_expected <- function(path) {
  folder <- withr::local_tempdir()
  zip::unzip(path, "archive/extra/expected.safetensors", exdir = folder, junkpaths = TRUE)
  tensors <- read_safetensors(file.path(folder, "expected.safetensors"))
  starting <- function(prefix) unname(tensors[sort(grep(prefix, names(tensors), value = TRUE))])
  list(
    inputs = starting("input"),
    outputs = starting("output"),
    doubles = starting("double"),
    gradient_norms = tensors[["gradient_norms"]],
    layers = unlist(jsonlite::fromJSON(attr(tensors, "metadata")[["layers"]])),
    names = as.character(jsonlite::fromJSON(attr(tensors, "metadata")[["names"]]))
  )
}

# The largest difference between two sets of tensors, relative to the largest element of each.
relative_gap <- function(ours, theirs) {
  ours <- tensors_in(ours)
  stopifnot(identical(lapply(ours, dim), lapply(theirs, dim)))
  gap <- function(a, b) as.numeric((a$detach()$quad() - b$quad())$abs()$max() / b$quad()$abs()$max()$clamp(min = 1e-30))
  max(unlist(Map(gap, ours, theirs)))
}

# The norm of each parameter's gradient, for the sum of the sines of the outputs.
gradient_norms <- function(module, outputs) {
  Reduce(`+`, lapply(tensors_in(outputs), function(x) x$quad()$sin()$sum()))$backward()
  torch$stack(lapply(module$parameters(), function(x) (x$grad %||% torch$zeros_like(x))$norm()))
}
