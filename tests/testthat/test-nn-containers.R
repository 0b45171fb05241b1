nn <- torch$nn

test_that("a ModuleDict holds modules by name, in the order that they came", {
  first <- nn$Linear(2, 2)
  held <- nn$ModuleDict(list(b = first, a = nn$Tanh()))
  held[["c"]] <- nn$Linear(2, 1)
  expect_identical(held$pop("b"), first)
  held$update(list(b = first, a = nn$ReLU()))
  expect_identical(held$keys(), c("a", "c", "b"))
  expect_identical(names(held$state_dict()), c("c.weight", "c.bias", "b.weight", "b.bias"))
  expect_identical(format(held$a), "ReLU()")
  expect_identical(held$items(), setNames(held$values(), held$keys()))
  expect_identical(held[c("b", "a")]$keys(), c("b", "a"))
  expect_length(held$clear(), 0)
  expect_refused(held$pop("b"), "name", "no module named \"b\"")
  expect_refused(nn$ModuleDict(list(first)), "argument", "named list")
  expect_refused(nn$ModuleDict(list(a = 1)), "argument", "a module")
  expect_refused(nn$ModuleDict(list(keys = first)), "name", "`keys` of its own")
})

test_that("a ParameterList counts from 1, and names its parameters from 0", {
  shared <- nn$Parameter(torch$ones(2))
  held <- nn$ParameterList(list(shared, torch$zeros(3)))$append(torch$ones(1))
  expect_length(held, 3)
  expect_identical(held[[1]], shared)
  expect_true(held[[-1]]$requires_grad)
  expect_identical(names(held$state_dict()), c("0", "1", "2"))
  expect_identical(unname(as.list(held[2:3])), held$parameters()[2:3])
  expect_identical(nn$ParameterList(list(torch$ones(1)), dtype = torch$float128)[[1]]$dtype, torch$float128)
  expect_refused(held[[4]], "index", "holds 3")
  expect_refused(nn$ParameterList(list(1)), "argument", "a tensor")
})

test_that("a model that holds both trains, and can be traced and saved", {
  model <- nn$Module(
    "Both",
    initialize = function() {
      self$steps <- nn$ModuleDict(list(bend = nn$Tanh()))
      self$scales <- nn$ParameterList(list(torch$tensor(2), torch$tensor(3)))
    },
    forward = function(x) self$steps[["bend"]](x) * Reduce(`*`, as.list(self$scales)) + self$scales[[2]]
  )()
  x <- torch$tensor(c(Inf, Inf, 0))
  sum(model(x))$backward()
  expect_identical(vapply(model$parameters(), function(p) p$grad$item(), 1), c(6, 7))
  traced <- torch$fx$symbolic_trace(model, torch$ones(2))
  expect_identical(names(traced$state_dict()), c("scales.0", "scales.1"))
  expect_same(traced(x), model(x))
  expect_same(unserialize(serialize(model, NULL))(x), model(x))
})
