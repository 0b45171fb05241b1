nn <- torch$nn
nnf <- nn$functional
recorded <- readRDS("fixtures/pytorch-attention.rds")
withr::defer(torch$manual_seed(NULL))

test_that("attention and transformers have PyTorch's text, names, initial weights, outputs and gradients", {
  expect_identical(names(recorded), vapply(attention_cases, deparse1, ""))
  for (i in seq_along(attention_cases)) {
    found <- describe_attention(attention_cases[[i]])
    expected <- recorded[[i]]
    expect_identical(found$text, expected$text)
    expect_identical(names(found$initial), names(expected$initial))
    expect_length(found$parts, length(expected$parts))
    faults <- Map(snapshot_fault, c(found$initial, found$parts), c(expected$initial, expected$parts))
    expect_null(unlist(faults), label = names(recorded)[i])
  }
})
