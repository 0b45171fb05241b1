# Halves the parameters of a convolutional network trained on Fashion-MNIST, with no retraining.
source("tools/bench/fashion.R")
nn <- torch$nn
torch$manual_seed(1)
train <- fashion(TRUE)
test <- fashion(FALSE)
block <- function(from, to) list(nn$Conv2d(from, to, 3, padding = 1), nn$ReLU(), nn$MaxPool2d(2))
model <- nn$Sequential(c(
  block(1, 16),
  block(16, 32),
  block(32, 64),
  nn$Flatten(),
  nn$Linear(576, 64),
  nn$ReLU(),
  nn$Linear(64, 10)
))
optimizer <- torch$optim$Adam(model$parameters(), 0.003)
schedule <- torch$optim$lr_scheduler$ExponentialLR(optimizer, 0.4)
fit(model, torch$utils$data$DataLoader(train, 128, TRUE), nn$CrossEntropyLoss(), optimizer, 3, scheduler = schedule)
affine <- c("0", "3", "6", "10", "12")

# The same channels' count, chosen by the L1 norms of their filters, with no refit. Zeroing one is removing it.
by_magnitude <- function(amount) {
  small <- make_copy(model)
  for (layer in as.list(small)[utils::head(affine, -1)]) {
    weakest <- layer$weight$detach()$flatten(1)$abs()$sum(1)$topk(
      round(amount * length(layer$bias)),
      largest = FALSE
    )$indices
    for (x in layer$parameters()) {
      x$detach()$index_fill_(0, weakest, 0)
    }
  }
  small
}

# The same ranks, from the weights alone.
by_weight_svd <- function(ranks) {
  small <- make_copy(model)
  for (name in names(ranks)) {
    weight <- small[[name]]$weight$detach()
    parts <- svd(weight$flatten(1), ranks[[name]], 0)
    weight$copy_((parts$u %**% (t(parts$u) %**% weight$flatten(1)))$view_as(weight))
  }
  small
}

count <- function(module) sum(sapply(module$parameters(), length))
show <- function(name, small, parameters = count(small)) {
  accuracy <- test_accuracy(small, test) # nolint: object_usage_linter. It is in fashion.R.
  record(name, 100 * c(parameters / count(model), accuracy), c("% of the parameters", "% accuracy"))
}
examples <- train[1:4000]
held_out <- train[4001:5000]
ranks <- c("3" = 20, "6" = 26, "10" = 12)

start_group("Shrinking")
show(sprintf("the trained network, of %s parameters", format(count(model), big.mark = ",")), model)
seconds <- system.time(pruned <- prune_channels(model, examples, 0.3, validation = held_out))
show("`prune_channels()`", pruned)
record("`prune_channels()`", seconds[["elapsed"]])
show("as many channels, chosen by the size of their weights", by_magnitude(0.3), count(pruned))
seconds <- system.time(factored <- low_rank(model, examples, ranks, validation = held_out))
show("`low_rank()`", factored)
record("`low_rank()`", seconds[["elapsed"]])
show("the same ranks, from the SVD of the weights", by_weight_svd(ranks), count(factored))

start_group("Memory for shrinking a 784-32-10 network")
small <- nn$Sequential(nn$Flatten(), nn$Linear(784, 32), nn$ReLU(), nn$Linear(32, 10))
for (size in c(5000, 50000)) {
  unit <- sprintf("peak MB with %d examples", size)
  record("`prune_channels()`", peak_bytes(function() prune_channels(small, train[1:size])) / 1e6, unit)
  record("`low_rank()`", peak_bytes(function() low_rank(small, train[1:size], 4)) / 1e6, unit)
}
