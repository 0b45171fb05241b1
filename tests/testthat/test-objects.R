test_that("every kind of object completes its names, and refuses others in the same words", {
  layer <- torch$nn$Linear(1, 1)
  objects <- list(
    weight = layer,
    zero_grad = torch$optim$SGD(layer$parameters()),
    tensors = torch$utils$data$TensorDataset(1:2),
    scale = torch$distributions$Normal(0, 1),
    manual_seed = torch$Generator(),
    apply = torch$autograd$Function(identity, identity),
    remove = layer$weight$register_hook(identity)
  )
  for (name in names(objects)) {
    expect_true(name %in% .DollarNames(objects[[name]], ""))
    expect_refused(do.call("$", list(objects[[name]], paste0(name, "z"))), "name", paste0("mean `\\w+\\$", name, "`"))
  }
  expect_refused(objects$scale$loc <- 1, "name", "`Normal\\$loc` cannot be set")
})

test_that("each stored form is refused if a newer version saved it", {
  layer <- torch$nn$Linear(1, 1)
  optimizer <- torch$optim$SGD(layer$parameters())
  assign("version", 99L, state_of(layer))
  assign("version", 2L, state_of(optimizer))
  generator <- structure(list(version = 2L), class = "quadtorch_generator")
  expect_refused(layer(1), "format", "This Linear was saved by a newer quadtorch")
  expect_refused(layer$weight, "format", "newer")
  expect_refused(optimizer$step(), "format", "This SGD was saved by a newer")
  expect_refused(generator$get_state(), "format", "newer")
  expect_refused(new_module("Unheard", NULL)(1), "format", "This Unheard was saved by a newer")
})
