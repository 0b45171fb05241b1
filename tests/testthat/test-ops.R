for (name in names(op_records)) {
  record <- op_records[[name]]

  test_that(paste(name, "gives PyTorch's values, dtypes and gradients, and the same in float128"), {
    set.seed(1)
    references <- pytorch$ops[[name]]
    precision <- if (record$rough) "float32" else "float64"
    expect_identical(names(references), vapply(record$calls, deparse1, ""))
    faults <- Map(
      function(text, call, reference, nan) {
        found <- c(
          check_against_pytorch(call, reference, precision),
          check_quad_values(call, reference),
          if (record$smooth) check_differences(call, nan)
        )
        if (length(found) > 0) paste(text, "in", found)
      },
      names(references),
      record$calls,
      references,
      record$nan
    )
    faults <- c(unlist(faults), check_in_place(name, record$calls[[1]], references[[1]], precision))
    expect(length(faults) == 0, paste(faults, collapse = "\n"))
  })

  if (length(record$complex_calls) > 0) {
    test_that(paste(name, "is right on complex numbers, or refuses them"), {
      set.seed(3)
      references <- pytorch_complex[[name]]
      expect_identical(names(references), vapply(record$complex_calls, deparse1, ""))
      faults <- unlist(Map(check_complex, name, record$complex_calls, references))
      expect(length(faults) == 0, paste(faults, collapse = "\n"))
    })
  }

  if (!is.null(record$mpfr)) {
    test_that(paste(name, "in float128 is as close to MPFR as promised"), {
      skip_if_not_installed("Rmpfr")
      set.seed(2)
      expect_null(check_against_mpfr(record))
    })
  }
}

test_that("every op on the help pages of ops has a record", {
  pages <- setdiff(
    names(help_entries),
    c(
      "autograd",
      "attention",
      "transformers",
      "kan",
      "recurrent",
      "custom-gradients",
      "datasets",
      "init",
      "layers",
      "loss-scaling",
      "modules",
      "optimizers",
      "schedulers",
      "composite-distributions",
      "distribution-transforms",
      "policies",
      "tracing",
      "torchvision",
      "derivatives",
      "devices",
      "distributions",
      "dtypes",
      "exported-programs",
      "generators",
      "random",
      "saving",
      "tensor"
    )
  )
  declared <- vapply(do.call(c, mget(pages, help_entries)), function(entry) entry$names[1], "")
  # PyTorch's empty tensors hold arbitrary values, and it has no quad() or R arrays.
  # Nor has it these of SciPy's, which test-ops-special.R compares with mpmath.
  scipy <- c(
    outer(c("gammainc", "gammaincc", "betainc", "betaincc"), c("log_%s", "%sinv"), function(x, y) sprintf(y, x)),
    c("betainc", "betaincc", "stdtr", "stdtrit", "betaln", "lchoose", "iv", "ive", "jv", "kv", "kve", "yv")
  )
  declared <- setdiff(declared, paste0("special$", scipy))
  # And test-linalg-eigenproblems.R compares these with closed forms.
  declared <- setdiff(declared, paste0("linalg$", c("schur", "matrix_sqrt", "matrix_log")))
  expect_setequal(
    setdiff(grep("Loss$", declared, invert = TRUE, value = TRUE), names(op_records)),
    c(
      "empty",
      "empty_like",
      "quad",
      "cquad",
      "from_numpy",
      paste0("nn$functional$", c("scaled_cosine", "kan", "bspline_basis"))
    )
  )
})

test_that("the checks notice a wrong value, dtype or gradient", {
  reference <- pytorch$ops$exp[["torch$exp(x)"]]
  expect_match(check_against_pytorch(quote(torch$exp(x) * (1 + 1e-11)), reference), "float64: values", all = FALSE)
  expect_match(check_against_pytorch(quote(torch$exp(x)$double()), reference), "dtype float64 for float32", all = FALSE)
  expect_match(check_differences(quote(x$double()$exp()$quad())), "derivative 1 is off", all = FALSE)
  expect_match(check_differences(quote(x$log())), "the value is NaN")
  conjugated <- pytorch_complex$neg[["torch$neg(x)"]]
  expect_match(check_complex("neg", quote(torch$neg(x)$conj()), conjugated), "complex128: values", all = FALSE)
  expect_match(check_complex("neg", quote(torch$neg(x, stop("no"))), conjugated), "not a refusal")
  expect_match(check_differences(quote(x$cdouble()$cquad()), dtype = "complex256"), "derivative 1 is off", all = FALSE)
})
