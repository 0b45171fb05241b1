# What pytorch-cases.R and pytorch-trip.R share: a written model, in the form in which pytorch.py checks it.

ours <- asNamespace("quadtorch")
cases_written <- 0

# The model is written for the first list of inputs, and run on them all.
write_case <- function(folder, label, model, trials) {
  cases_written <<- cases_written + 1
  stem <- file.path(folder, sprintf("case%04d", cases_written))
  write_pytorch(model, stem, trials[[1]])
  arrays <- list()
  for (i in seq_along(trials)) {
    outputs <- ours$tensors_in(do.call(make_copy(model)$eval(), make_copy(trials[[i]])))
    arrays[sprintf("%d input %03d", i, seq_along(trials[[i]]))] <- trials[[i]]
    arrays[sprintf("%d output %03d", i, seq_along(outputs))] <- outputs
  }
  # NumPy has no bfloat16.
  storable <- function(x) x$to(if (x$dtype == torch$bfloat16) torch$float32 else ours$written_dtype(new.env(), x$dtype))
  write_npz(lapply(arrays, storable), paste0(stem, ".npz"))
  writeLines(label, paste0(stem, ".txt"))
}
