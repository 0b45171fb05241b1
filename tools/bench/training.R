# A 784-128-10 network under each policy. Memory is the peak of the package's own allocations beyond the data.
source("tools/bench/fashion.R")
start_group("Training")
nn <- torch$nn
loader <- torch$utils$data$DataLoader(fashion(TRUE), 128, shuffle = TRUE)
test <- fashion(FALSE)
for (policy in c("float32", "mixed_bfloat16", "mixed_float16")) {
  torch$manual_seed(1)
  set_global_policy(policy)
  model <- nn$Sequential(nn$Flatten(), nn$Linear(784, 128), nn$ReLU(), nn$Linear(128, 10))
  set_global_policy(NULL)
  optimizer <- torch$optim$Adam(model$parameters())
  epoch <- function() fit(model, loader, nn$CrossEntropyLoss(), optimizer)
  used <- replicate(3, time_and_peak(epoch))
  record(
    sprintf("`%s`", policy),
    c(100 * test_accuracy(model, test), mean(used["seconds", ]), used["bytes", c(1, 3)] / 1e6),
    c("% accuracy", "seconds for an epoch", "peak MB in the first", "peak MB in the last")
  )
}
