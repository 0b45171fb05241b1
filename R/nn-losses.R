#' Losses
#'
#' Each is a function, and a module that takes the options: `torch$nn$MSELoss(reduction = "sum")(input, target)`.
#' The formulas give the loss of one element or sample, and by default the result is the mean of those. Class labels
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
page_arguments(
  input = "These are the model's predictions, in the form that each loss describes.",
  target = "These are the observed values or labels that the predictions are compared with.",
  reduction = "`\"mean\"` returns the mean of the losses, `\"sum\"` their sum, and `\"none\"` each of them.",
  size_average = "This is an older spelling of `reduction`, in which `FALSE` means `\"sum\"`.",
  reduce = "This is an older spelling of `reduction`, in which `FALSE` means `\"none\"`.",
  weight = c(
    "This multiplies the loss of each element, or for `nll_loss()` and `cross_entropy()` that of each class. The mean",
    "divides by the sum of the weights for `mse_loss()`, `l1_loss()` and class labels, and otherwise by the count."
  ),
  `beta, delta` = "This is the size of difference at which the loss turns from squared to linear.",
  log_input = "If `TRUE`, `input` holds the logarithms of the rates, and otherwise the rates.",
  full = "If `TRUE`, the loss includes the term that does not depend on the predictions.",
  eps = "This is added to a Poisson rate before its logarithm is taken, and is the least `var` that is used.",
  var = "These are the predicted variances. They may lack the input's last dim, or be one number.",
  ignore_index = "A sample with this label adds nothing to the loss, and does not count in the mean.",
  label_smoothing = "This share of each target, from 0 to 1, is spread evenly over all the classes.",
  pos_weight = "This multiplies the part of the loss that comes from positive targets.",
  log_target = "If `TRUE`, `target` holds the logarithms of the probabilities.",
  device = "This is the [device][devices] that holds the module's weights.",
  dtype = "This is a [dtype][dtypes] or a [policy][policies] for the module."
)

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
    about,
    inputs = inputs,
    casts = FALSE,
    has_statistics = TRUE,
    describe = function(self) ""
  )
}

at_load({
  declare_loss("MSELoss", "mse_loss", "Returns the squared error, `(input - target)^2`.", "weight")
  declare_loss("L1Loss", "l1_loss", "Returns the absolute error, `abs(input - target)`.", "weight")
  declare_loss(
    "SmoothL1Loss",
    "smooth_l1_loss",
    "Returns `d^2 / (2 * beta)` where `d = abs(input - target)` is under `beta`, and `d - beta / 2` elsewhere."
  )
  declare_loss(
    "HuberLoss",
    "huber_loss",
    "Returns `d^2 / 2` where `d = abs(input - target)` is under `delta`, and `delta * (d - delta / 2)` elsewhere.",
    "weight"
  )
  declare_loss(
    "PoissonNLLLoss",
    "poisson_nll_loss",
    paste(
      "Returns minus the Poisson log-probability of the counts in `target`, as `rate - target * log(rate)`. `input`",
      "holds the rates or their logarithms, and `full` adds Stirling's approximation of `log(target!)`."
    )
  )
  declare_loss(
    "GaussianNLLLoss",
    "gaussian_nll_loss",
    paste(
      "Returns minus the normal log-density of the target, as `(log(var) + (input - target)^2 / var) / 2`. `input`",
      "holds the means, and `full` adds the constant `log(2 * pi) / 2`."
    ),
    "var"
  )
  declare_loss(
    "NLLLoss",
    "nll_loss",
    paste(
      "Returns minus the log-probability of each label in `target`. `input` holds the log-probabilities of the",
      "classes along dim 1, so a matrix has a row for each sample and a column for each class."
    )
  )
  declare_loss(
    "CrossEntropyLoss",
    "cross_entropy",
    paste(
      "Returns `nll_loss(log_softmax(input, 1), target)`, which is minus the log-probability of each label when",
      "`input` holds logits along dim 1. The target may also hold a probability for each class."
    )
  )
  declare_loss(
    "BCELoss",
    "binary_cross_entropy",
    paste(
      "Returns the cross-entropy of two classes, `-target * log(input) - (1 - target) * log(1 - input)`, where",
      "`input` holds probabilities. Each logarithm counts as at least -100."
    )
  )
  declare_loss(
    "BCEWithLogitsLoss",
    "binary_cross_entropy_with_logits",
    paste(
      "Returns the cross-entropy of two classes, `binary_cross_entropy(sigmoid(input), target)`, where `input` holds",
      "logits."
    )
  )
  declare_loss(
    "KLDivLoss",
    "kl_div",
    paste(
      "Returns the terms of the Kullback-Leibler divergence, `target * (log(target) - input)`, where `input` holds",
      "log-probabilities. `reduction = \"batchmean\"` gives the divergence's mean over the batch."
    )
  )
})
