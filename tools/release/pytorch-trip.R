# Usage: Rscript tools/release/pytorch-trip.R FOLDER
#
# Loads each network that pytorch.py has exported to the folder, checks its outputs against PyTorch's, shrinks it, and
# writes it back.
suppressMessages(library(quadtorch))
source("tools/release/pytorch-written.R")
folder <- commandArgs(TRUE)[1]
size_of <- function(model) sum(vapply(model$parameters(), length, 1))

for (name in sub("[.]pt2$", "", list.files(folder, "[.]pt2$"))) {
  net <- torch$export$load(file.path(folder, paste0(name, ".pt2")))$module()
  arrays <- read_npz(file.path(folder, paste0(name, ".npz")))
  inputs <- arrays[startsWith(names(arrays), "input")]
  errors <- unlist(Map(inputs, arrays[sub("input", "output", names(inputs))], f = function(x, expected) {
    ((net(x) - expected)$abs()$max() / expected$abs()$max())$item()
  }))
  cat(sprintf("%s, loaded: %.1e\n", name, max(errors)))
  stopifnot(errors < 1e-5)

  data <- inputs[[length(inputs)]]
  pruned <- suppressMessages(prune_channels(net, data, amount = 0.4))
  factored <- low_rank(net, data, rank = 2)
  models <- list(unchanged = net, pruned = pruned, factored = factored, both = low_rank(pruned, data, rank = 2))
  for (step in names(models)) {
    label <- sprintf("%s, %s, %d parameters", name, step, size_of(models[[step]]))
    write_case(folder, label, models[[step]], lapply(unname(inputs), list))
  }
  # Recurrent layers are left alone.
  stopifnot(name == "lstm" || max(size_of(pruned), size_of(factored)) < size_of(net))
}
