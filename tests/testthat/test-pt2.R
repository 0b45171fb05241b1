for (name in sub("[.]pt2$", "", list.files(test_path("fixtures", "pt2")))) {
  test_that(paste("the exported", name, "has PyTorch's names and outputs, in float32 and in float128"), {
    expected <- pt2_expected(pt2_path(name))
    program <- torch$export$load(pt2_path(name))
    expect_identical(as.character(names(program$state_dict)), expected$names)
    expect_lt(relative_gap(do.call(program$module(), make_copy(expected$inputs)), expected$outputs), 5e-6)
    wide <- do.call(program$module()$to(torch$float128), cast_floating(expected$inputs, torch$float128))
    expect_lt(relative_gap(wide, expected$doubles), 1e-13)
  })
}
