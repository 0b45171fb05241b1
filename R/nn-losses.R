#' Losses
#'
#' Each is a function, and a module that takes the options: `torch$nn$MSELoss(reduction = "sum")(input, target)`.
#' `reduction` is `"mean"`, `"sum"` or `"none"`, and `size_average` and `reduce` are its older spelling. Class labels
#' count from 0, and have any integer dtype.
#'
#' The loss of 16-bit floats is `float32`, where PyTorch's has their dtype. No dtype policy narrows a loss's inputs.
#' @eval op_docs("losses")
#' @examples
#' logits <- torch$tensor(rbind(c(2, 0, -1), c(0, 0, 3)))
#' torch$nn$functional$cross_entropy(logits, c(0, 2))
#' torch$nn$MSELoss()(1 + quad(2)^-60, 1)
#' @include nn-functional.R nn-layer-types.R
NULL

help_page("losses")
declare_loss <- function(class, signature, about) {
  signature <- substitute(signature)
  eval(bquote(functional(.(signature), about)))
  options <- signature_formals(signature)[-(1:2)]
  if (class %in% c("MSELoss", "L1Loss")) {
    options$weight <- NULL
  }
  function_layer(
    class,
    as.character(signature[[1]]),
    options,
    "Its module.",
    casts = FALSE,
    has_statistics = TRUE,
    describe = function(self) ""
  )
}

declare_loss(
  "MSELoss",
  mse_loss(input, target, size_average = NULL, reduce = NULL, reduction = "mean", weight = NULL),
  "Squared differences."
)
declare_loss(
  "L1Loss",
  l1_loss(input, target, size_average = NULL, reduce = NULL, reduction = "mean", weight = NULL),
  "Absolute differences."
)
declare_loss(
  "SmoothL1Loss",
  smooth_l1_loss(input, target, size_average = NULL, reduce = NULL, reduction = "mean", beta = 1),
  "Squared under `beta`, and absolute beyond."
)
declare_loss(
  "NLLLoss",
  nll_loss(input, target, weight = NULL, size_average = NULL, ignore_index = -100, reduce = NULL, reduction = "mean"),
  "Minus the log-probability of each label. The classes are dim 1."
)
declare_loss(
  "CrossEntropyLoss",
  cross_entropy(
    input,
    target,
    weight = NULL,
    size_average = NULL,
    ignore_index = -100,
    reduce = NULL,
    reduction = "mean",
    label_smoothing = 0
  ),
  "The same from logits. The target may also hold a probability for each class."
)
declare_loss(
  "BCELoss",
  binary_cross_entropy(input, target, weight = NULL, size_average = NULL, reduce = NULL, reduction = "mean"),
  "For two classes, from probabilities."
)
declare_loss(
  "BCEWithLogitsLoss",
  binary_cross_entropy_with_logits(
    input,
    target,
    weight = NULL,
    size_average = NULL,
    reduce = NULL,
    reduction = "mean",
    pos_weight = NULL
  ),
  "The same from logits."
)
declare_loss(
  "KLDivLoss",
  kl_div(input, target, size_average = NULL, reduce = NULL, reduction = "mean", log_target = FALSE),
  "The divergence of the target from log-probabilities. `\"batchmean\"` is its mean over the batch."
)
