# The wording of the errors and warnings that users meet most. Other files test when they are raised.

test_that("mistakes with tensors say what is wrong", {
  x <- torch$ones(2, 3)
  expect_snapshot(error = TRUE, {
    x + torch$ones(4)
    x %**% x
    x$view(4, 2)
    x$sum(dim = 2)
    x[3, 1]
    x[-1, 2:3]
    x$item()
    x$summ()
    torch$zeroes(2)
    x$sum(axis = 0)
    torch$mm(x, x$t()$double())
    torch$tensor(1i)$floor()
    quad("one")
  })
})

test_that("mistakes with gradients and layers say what is wrong", {
  w <- torch$ones(2, requires_grad = TRUE)
  loss <- (w * w)$sum()
  loss$backward()
  layer <- torch$nn$Linear(3, 2)
  expect_snapshot(error = TRUE, {
    loss$backward()
    (w * 2)$backward()
    w$add_(1)
    torch$ones(1)$backward()
    layer(torch$ones(1, 4))
    layer(torch$ones(1, 3)$double())
    layer$load_state_dict(list(weights = torch$ones(2, 3)))
  })
})

test_that("matrices that cannot be factored say why", {
  expect_snapshot(error = TRUE, {
    solve(quad(matrix(1, 2, 2)))
    solve(quad(matrix(1, 2, 3)))
    torch$linalg$cholesky(quad(diag(c(1, -1))))
  })
})

test_that("files that cannot be read are named", {
  withr::local_dir(withr::local_tempdir())
  writeLines("some text", "notes.txt")
  expect_snapshot(error = TRUE, {
    read_quad("absent.csv")
    read_npy("notes.txt")
    torch$load("notes.txt")
    torch$export$load("notes.txt")
  })
})

test_that("warnings say where digits or parts are lost", {
  expect_snapshot({
    p <- in_quad(ptukey(10 / 3, 3, 12))
    x <- torch$tensor(1i)$double()
  })
})
