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

# A copy of a recorded file, in which `edit` has changed the parsed JSON of one member, or has given its new text.
edited_pt2 <- function(name, edit, member = "models/model.json", envir = parent.frame()) {
  folder <- withr::local_tempdir(.local_envir = envir)
  zip::unzip(pt2_path(name), exdir = folder)
  file <- file.path(folder, "archive", member)
  edited <- edit(if (endsWith(member, ".json")) jsonlite::read_json(file))
  text <- if (is.character(edited)) edited else jsonlite::toJSON(edited, auto_unbox = TRUE, null = "null", digits = NA)
  writeBin(charToRaw(text), file)
  zip::zip("edited.pt2", "archive", root = folder, include_directories = FALSE)
  file.path(folder, "edited.pt2")
}
