# Activations, beyond the commonest ones of nn-layers.R.

#' @include nn-layers.R
NULL

help_page("layers")

function_layer("ReLU6", "relu6", alist(inplace = FALSE), "An activation, as are the next eight.", shown = unless_false)
function_layer("SELU", "selu", alist(inplace = FALSE), "", shown = unless_false)
function_layer("Mish", "mish", alist(inplace = FALSE), "", shown = unless_false)
function_layer("GLU", "glu", alist(dim = -1), "", "dim")
function_layer("Hardtanh", "hardtanh", alist(min_val = -1, max_val = 1, inplace = FALSE), "", shown = unless_false)
function_layer("Hardswish", "hardswish", alist(inplace = FALSE), "", describe = no_settings)
function_layer("Hardsigmoid", "hardsigmoid", alist(inplace = FALSE), "", describe = no_settings)
function_layer("LogSigmoid", "logsigmoid", list(), "")

layer(
  "PReLU",
  function(self, num_parameters = 1, init = 0.25) {
    keep(self, num_parameters = whole(num_parameters, 0, 1), init = init)
    self$add_weight("weight", num_parameters, "zeros")
    self$reset_parameters()
  },
  "Its slopes below 0 are parameters, which start at `init`.",
  forward = function(self, input) nn_functional("prelu")(input, self$weight),
  describe = function(self) python_arguments(settings(self, "num_parameters")),
  methods = list(reset_parameters = function(self) invisible(stored(self, "weight")$fill_(self$init)))
)

function_layer(
  "CosineSimilarity",
  "cosine_similarity",
  alist(dim = 1, eps = 1e-8),
  "Compares two inputs by the cosine of their angle.",
  "dim",
  inputs = alist(x1 = required, x2 = required),
  describe = no_settings
)
