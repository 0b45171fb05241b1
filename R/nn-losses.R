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

# A loss's module has the options of its function, but for one that may come with each call.
declare_loss <- function(class, name, about, third_input = character()) {
  op_help(paste0("nn$functional$", name), about)
  options <- declaration(paste0("nn$functional$", name))$formals[-(1:2)]
  inputs <- alist(input = required, target = required)
  inputs <- c(inputs, options[third_input])
  options[third_input] <- NULL
  function_layer(
    class,
    name,
    options,
    "Its module.",
    inputs = inputs,
    casts = FALSE,
    has_statistics = TRUE,
    describe = function(self) ""
  )
}

at_load({
  declare_loss("MSELoss", "mse_loss", "Squared differences.", "weight")
  declare_loss("L1Loss", "l1_loss", "Absolute differences.", "weight")
  declare_loss("SmoothL1Loss", "smooth_l1_loss", "Squared under `beta`, and absolute beyond.")
  declare_loss("HuberLoss", "huber_loss", "The same at `beta = delta`, times `delta`.", "weight")
  declare_loss(
    "PoissonNLLLoss",
    "poisson_nll_loss",
    paste(
      "Minus the log-probability of counts, from rates or their logarithms.",
      "`full` adds Stirling's approximation of `log(target!)`."
    )
  )
  declare_loss(
    "GaussianNLLLoss",
    "gaussian_nll_loss",
    paste(
      "Minus the normal log-density of the target, from means and variances of at least `eps`.",
      "`var` may lack the input's last dim, or be one number. `full` adds the constant `log(2 * pi) / 2`."
    ),
    "var"
  )
  declare_loss("NLLLoss", "nll_loss", "Minus the log-probability of each label. The classes are dim 1.")
  declare_loss(
    "CrossEntropyLoss",
    "cross_entropy",
    "The same from logits. The target may also hold a probability for each class."
  )
  declare_loss("BCELoss", "binary_cross_entropy", "For two classes, from probabilities.")
  declare_loss("BCEWithLogitsLoss", "binary_cross_entropy_with_logits", "The same from logits.")
  declare_loss(
    "KLDivLoss",
    "kl_div",
    "The divergence of the target from log-probabilities. `\"batchmean\"` is its mean over the batch."
  )
})
