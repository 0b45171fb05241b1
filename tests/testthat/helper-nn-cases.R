# Layers, optimizers and loaders that are recorded from real PyTorch. After a change here, run `make fixtures`.

# Each is a layer, and then the shapes of its random inputs, or the inputs themselves.
layer_cases <- alist(
  list(nn$Linear(5L, 3L), c(2, 5)),
  list(nn$Linear(20L, 2L, bias = FALSE), 20),
  list(nn$Conv1d(2L, 4L, 3L, padding = "same", groups = 2L, padding_mode = "circular"), c(2, 2, 7)),
  list(nn$Conv2d(3L, 2L, c(3L, 2L), 2L, 1L, 2L, bias = FALSE), c(2, 3, 7, 6)),
  list(nn$Conv2d(1L, 2L, 3L, padding = c(1L, 2L), padding_mode = "reflect"), c(1, 5, 5)),
  list(nn$ConvTranspose2d(2L, 3L, 3L, 2L, 1L, 1L), c(1, 2, 3, 3)),
  list(nn$Embedding(6L, 4L, padding_idx = -1L, scale_grad_by_freq = TRUE), at(5, 0, 2, 0)),
  list(nn$BatchNorm1d(3L, momentum = NULL), c(5, 3)),
  list(nn$BatchNorm1d(3L, affine = FALSE, track_running_stats = FALSE), c(2, 3, 4)),
  list(nn$BatchNorm2d(2L, 0.001), c(2, 2, 3, 3)),
  list(nn$LayerNorm(4L), c(3, 4)),
  list(nn$LayerNorm(c(3L, 4L), bias = FALSE), c(2, 3, 4)),
  list(nn$MaxPool2d(2L), c(1, 5, 5)),
  list(nn$AvgPool2d(c(2L, 3L), 1L, 1L), c(1, 4, 4)),
  list(nn$AdaptiveMaxPool2d(2L), c(1, 5, 5)),
  list(nn$AdaptiveAvgPool2d(c(2L, 3L)), c(1, 5, 5)),
  list(nn$Conv3d(2L, 2L, c(2L, 3L, 1L), padding = 1L, padding_mode = "replicate"), c(2, 2, 2, 3, 2)),
  list(nn$ConvTranspose1d(2L, 4L, 3L, 2L, groups = 2L, dilation = 2L), c(2, 4)),
  list(nn$ConvTranspose3d(1L, 2L, 2L, 2L, bias = FALSE), c(1, 1, 2, 1, 2)),
  list(nn$BatchNorm3d(2L), c(2, 2, 2, 3, 2)),
  list(nn$GroupNorm(2L, 4L), c(2, 4, 3, 3)),
  list(nn$InstanceNorm1d(2L), c(2, 9)),
  list(nn$InstanceNorm2d(2L, affine = TRUE, track_running_stats = TRUE), c(3, 2, 3, 3)),
  list(nn$InstanceNorm3d(2L, affine = TRUE, bias = FALSE), c(2, 2, 2, 2)),
  list(nn$Sequential(nn$MaxPool1d(2L), nn$AvgPool1d(2L), nn$AdaptiveMaxPool1d(3L), nn$AdaptiveAvgPool1d(2L)), c(2, 21)),
  list(nn$Sequential(nn$MaxPool3d(2L, 1L), nn$AvgPool3d(2L, 1L, 1L), nn$AdaptiveMaxPool3d(2L)), c(1, 3, 3, 4)),
  list(nn$Sequential(nn$AdaptiveAvgPool3d(2L), nn$Dropout3d(0), nn$Dropout2d(0)), c(1, 3, 3, 4)),
  list(nn$Sequential(nn$Upsample(c(3L, 4L)), nn$Upsample(scale_factor = 2L, mode = "bilinear")), c(1, 1, 2, 3)),
  list(nn$Sequential(nn$PixelShuffle(2L), nn$PixelUnshuffle(3L), nn$Unflatten(0L, c(3L, -1L))), c(4, 3, 3)),
  list(nn$Sequential(nn$Unfold(2L, padding = 1L), nn$Dropout1d(0), nn$Fold(c(5L, 5L), 2L)), c(1, 2, 3, 3)),
  list(nn$Dropout(0), 4),
  list(nn$Sequential(nn$ReLU(), nn$LeakyReLU(0.2), nn$Identity(), nn$Sequential(nn$ELU(), nn$GELU(), nn$SiLU())), 6),
  list(
    nn$Sequential(nn$Softplus(), nn$Sigmoid(), nn$Tanh(), nn$Softmax(0L), nn$LogSoftmax(-1L), nn$Flatten()),
    c(2, 3, 2)
  ),
  list(nn$Sequential(nn$Linear(3L, 4L), nn$BatchNorm1d(4L), nn$ReLU(TRUE), nn$Linear(4L, 2L)), c(5, 3)),
  list(
    nn$Sequential(nn$ZeroPad2d(1L), nn$ConstantPad1d(c(1L, 0L), 2), nn$ReflectionPad2d(c(1L, 0L, 2L, 1L))),
    c(1, 2, 2)
  ),
  list(nn$Sequential(nn$ReplicationPad1d(2L), nn$CircularPad2d(1L)), c(1, 2, 3)),
  list(nn$ModuleList(list(nn$Linear(2L, 2L), nn$Linear(2L, 2L), nn$Tanh()))),
  list(nn$MSELoss(reduction = "sum"), 4, 4),
  list(nn$L1Loss(), 4, 4),
  list(nn$HuberLoss(delta = 0.5), 4, 4),
  list(nn$PoissonNLLLoss(full = TRUE), 4, torch$arange(4)),
  list(nn$GaussianNLLLoss(full = TRUE), c(2, 3), c(2, 3), torch$rand(2L)$add(0.5)),
  list(nn$CosineSimilarity(), c(2, 3), c(2, 3)),
  list(nn$RMSNorm(4L), c(3, 4)),
  list(nn$Sequential(nn$PReLU(3L, 0.5), nn$PReLU(), nn$RMSNorm(c(3L, 4L), 0.01, FALSE), nn$GLU()), c(2, 3, 4)),
  list(nn$Sequential(nn$SELU(), nn$Mish(TRUE), nn$Hardswish(), nn$Hardtanh(-0.25, 0.5), nn$ReLU6()), 8),
  list(nn$Sequential(nn$LogSigmoid(), nn$Hardsigmoid()), 6),
  list(nn$ModuleDict(list(b = nn$Linear(2L, 2L), a = nn$Tanh()))),
  list(nn$ParameterList(list(torch$rand(2L, 3L), nn$Parameter(torch$rand(2L)$double())))),
  list(nn$SmoothL1Loss(beta = 0.5), 4, 4),
  list(nn$NLLLoss(ignore_index = 1L), c(3, 4), at(1, 0, 3)),
  list(nn$CrossEntropyLoss(torch$arange(4), label_smoothing = 0.1), c(3, 4), at(1, 0, 3)),
  list(nn$BCELoss(), torch$rand(4L), torch$rand(4L)),
  list(nn$BCEWithLogitsLoss(pos_weight = torch$arange(4)), 4, torch$rand(4L)),
  list(nn$KLDivLoss(reduction = "batchmean"), c(2, 3), torch$rand(2L, 3L))
)

seeded <- function(code, ...) {
  torch$manual_seed(7L)
  eval(code, list(nn = torch$nn, init = torch$nn$init, optim = torch$optim, ...))
}

as_list <- function(x) if (inherits(x, "python.builtin.object")) reticulate::iterate(x, simplify = FALSE) else x

describe_layer <- function(case, text = format) {
  made <- seeded(case)
  layer <- made[[1]]
  inputs <- lapply(made[-1], function(x) if (is.numeric(x)) torch$randn(as.list(as.integer(x))) else x)
  results <- list()
  if (length(inputs) > 0) {
    trained <- do.call(layer, inputs)
    if (trained$requires_grad) {
      weighted_total(trained)$backward()
    }
    results <- c(list(trained, do.call(layer$eval(), inputs)), lapply(as_list(layer$parameters()), function(x) x$grad))
  }
  state <- layer$state_dict()
  list(text = text(layer), names = as.character(names(state)), parts = lapply(c(unname(state), results), snapshot))
}

initializer_cases <- alist(
  init$uniform_(weight, -1, 3),
  init$normal_(weight, 1, 2),
  init$constant_(weight, 0.5),
  init$zeros_(init$ones_(weight)),
  init$ones_(weight),
  init$xavier_uniform_(weight, init$calculate_gain("tanh")),
  init$xavier_normal_(weight),
  init$kaiming_uniform_(weight, 0.5, "fan_out"),
  init$kaiming_normal_(weight, nonlinearity = "relu")
)

describe_initializer <- function(case) {
  list(snapshot(seeded(case, weight = torch$zeros(2L, 3L, 4L, requires_grad = TRUE))))
}

optimizer_cases <- alist(
  optim$SGD(both, 0.01),
  optim$SGD(both, 0.01, 0.9, 0.1, 0.5),
  optim$SGD(both, 0.001, momentum = 0.5, nesterov = TRUE, maximize = TRUE),
  optim$Adam(both),
  optim$Adam(both, 0.1, c(0.5, 0.25), 0.01, 0.5, TRUE),
  optim$Adam(list(list(params = both[1], lr = 0.1), list(params = both[2], maximize = TRUE)), weight_decay = 0.25),
  optim$AdamW(both, 0.1),
  optim$RMSprop(both),
  optim$RMSprop(both, 0.01, 0.9, 0.01, 0.5, 0.5, TRUE),
  optim$LBFGS(both, 0.1, 3L, history_size = 4L),
  optim$LBFGS(both, max_iter = 2L, max_eval = 25L, line_search_fn = "strong_wolfe"),
  optim$LBFGS(both, 50, max_iter = 2L, max_eval = 25L, line_search_fn = "strong_wolfe"),
  optim$LBFGS(both, 0.01, max_iter = 2L, max_eval = 25L, line_search_fn = "strong_wolfe")
)

describe_optimizer <- function(case, dtype = "float64") {
  both <- list(make_input("cube", dtype)$requires_grad_(), make_input("v", dtype)$requires_grad_())
  optimizer <- seeded(case, both = both)
  for (step in 1:4) {
    optimizer$step(function() {
      optimizer$zero_grad()
      loss <- both[[1]]$mul(both[[2]])$sub(1)$square()$add(both[[1]]$cosh())$mean()
      loss$backward()
      loss
    })
  }
  lapply(both, snapshot)
}

scheduler_cases <- alist(
  optim$lr_scheduler$StepLR(optimizer, 3L, 0.5),
  optim$lr_scheduler$ExponentialLR(optimizer, 0.9),
  optim$lr_scheduler$CosineAnnealingLR(optimizer, 4L, 0.01),
  optim$lr_scheduler$StepLR(resumed(optimizer), 3L, 0.5, 2L),
  optim$lr_scheduler$StepLR(resumed(optimizer), 3L, 0.5, 3L),
  optim$lr_scheduler$ExponentialLR(resumed(optimizer), 0.9, 2L),
  optim$lr_scheduler$CosineAnnealingLR(resumed(optimizer), 4L, 0.01, 1L),
  optim$lr_scheduler$CosineAnnealingLR(resumed(optimizer), 4L, 0.01, 3L)
)

# The optimizer after a step of another schedule.
resumed <- function(optimizer) {
  torch$optim$lr_scheduler$ExponentialLR(optimizer, 0.75)$step()
  optimizer
}

describe_scheduler <- function(case) {
  optimizer <- torch$optim$SGD(list(torch$zeros(1L, requires_grad = TRUE)), 0.1)
  scheduler <- seeded(case, optimizer = optimizer)
  vapply(
    1:10,
    function(epoch) {
      scheduler$step()
      scheduler$get_last_lr()[[1]]
    },
    1
  )
}

describe_shuffles <- function(iterate) {
  torch$manual_seed(3L)
  dataset <- torch$utils$data$TensorDataset(torch$arange(11L))
  loader <- torch$utils$data$DataLoader(dataset, 4L, TRUE)
  epoch <- function(loader) iterate(loader, function(batch) as.numeric(unlist(batch[[1]]$tolist())), FALSE)
  with_generator <- function(size, ...) {
    generator <- torch$Generator()$manual_seed(5L)
    own <- torch$utils$data$DataLoader(dataset, size, generator = generator, ...)
    whole <- list(epoch(own), epoch(own))
    # An epoch that is left early draws less.
    iterator <- own$`__iter__`()
    for (i in 1:3) {
      iterator$`__next__`()
    }
    list(whole, epoch(own), as.numeric(unlist(torch$randperm(5L, generator = generator)$tolist())))
  }
  list(
    with_generator(4L, shuffle = TRUE),
    with_generator(2L, shuffle = TRUE),
    with_generator(3L, shuffle = TRUE, drop_last = TRUE),
    with_generator(4L),
    epoch(loader),
    epoch(torch$utils$data$DataLoader(dataset, 4L, drop_last = TRUE)),
    epoch(loader),
    lapply(torch$utils$data$random_split(dataset, c(0.25, 0.25, 0.5)), function(part) as.numeric(unlist(part$indices)))
  )
}

# The 15 operations of the vignette on bfloat16, on uniform inputs. PyTorch has to spell out the two of cosines.
bfloat16_cases <- alist(
  mul = u(100, 10)$mul(u(100, 10)),
  scaled_cosine = if (ours) nnf$scaled_cosine(u(100, 10), u(100, 10)) else u(100, 10)$cos()$mul(u(100, 10)),
  linear = nnf$linear(u(128, 32), u(64, 32)),
  conv2d = nnf$conv2d(u(2, 3, 16, 16), u(4, 3, 3, 3), padding = 1L),
  conv_transpose2d = nnf$conv_transpose2d(u(2, 3, 16, 16), u(3, 4, 3, 3), padding = 1L),
  add_bias = u(128, 10)$add(u(10)),
  relu = nnf$relu(u(100, 10)$sub(0.5)),
  sigmoid = nnf$sigmoid(u(100, 10)),
  softmax = nnf$softmax(u(100, 10), dim = 1L),
  kan = (if (ours) nnf$kan else spelled_kan)(u(16, 8), u(4, 8, 3), u(4, 8, 3), u(3)),
  max_pool2d = nnf$max_pool2d(u(2, 3, 16, 16), 2L),
  avg_pool2d = nnf$avg_pool2d(u(2, 3, 16, 16), 2L),
  adaptive_max_pool2d = nnf$adaptive_max_pool2d(u(2, 3, 16, 16), 5L),
  adaptive_avg_pool2d = nnf$adaptive_avg_pool2d(u(2, 3, 16, 16), 5L),
  batch_norm = nnf$batch_norm(u(2, 3, 16, 16), u(3), u(3), u(3), u(3))
)

spelled_kan <- function(input, phis, amplitudes, ks) {
  inputs <- list(input, phis, amplitudes, ks)
  angles <- inputs[[1]]$unsqueeze(-2L)$unsqueeze(-1L)$mul(ks)$add(phis)
  angles$cos()$mul(amplitudes)$sum(list(-2L, -1L))
}

run_bfloat16_case <- function(case, ours = FALSE) {
  seeded(case, ours = ours, nnf = torch$nn$functional, u = function(...) {
    torch$rand(as.list(as.integer(c(...))))$bfloat16()
  })
}

pretrained_input <- function() torch$arange(256)$sin()$view(4L, 1L, 8L, 8L)

pretrained_case <- function() {
  nn <- torch$nn
  model <- nn$Sequential(
    nn$Conv2d(1L, 3L, 3L),
    nn$BatchNorm2d(3L),
    nn$ReLU(),
    nn$MaxPool2d(2L),
    nn$Flatten(),
    nn$Linear(27L, 2L)
  )
  model(pretrained_input())
  model
}

# The floating dtypes in a call's result, from float32 inputs and from bfloat16 ones, under the CPU's autocast.
describe_autocast <- function(call) {
  vapply(
    c("float32", "bfloat16"),
    function(dtype) {
      inputs <- make_inputs(call, dtype)
      result <- tryCatch(
        with(torch$autocast("cpu"), eval(call, inputs, environment(make_inputs))),
        error = function(condition) list()
      )
      toString(unique(grep("float", vapply(result_parts(result), function(x) snapshot(x)$dtype, ""), value = TRUE)))
    },
    ""
  )
}

# What the op records lack, where autocasting depends on an argument.
autocast_cases <- alist(
  torch$einsum("i->", v),
  torch$einsum("ij->ji", x),
  torch$einsum("ij,ij->ij", x, y),
  torch$einsum("ij,kl->ik", x, y),
  torch$einsum("ij,ij->", x, y),
  torch$einsum("ijk,ijl->ikl", single, single),
  torch$einsum("ij,j->i", x, v),
  torch$inner(s, v),
  torch$inner(v, v),
  torch$tensordot(x, y, 2L),
  torch$tensordot(v, w, 0L),
  torch$linalg$matrix_power(square, 1L),
  torch$linalg$matrix_power(square, 2L),
  torch$linalg$matrix_power(square, -1L),
  torch$linalg$matrix_norm(square, "nuc"),
  torch$linalg$norm(square, 2L),
  torch$nn$functional$pad(cube, c(1L, 1L), "reflect"),
  torch$nn$functional$pad(cube, c(1L, 1L), "replicate"),
  torch$nn$functional$pad(cube, c(1L, 1L), "circular"),
  torch$cat(list(x, y$float())),
  torch$stack(list(x, y$float())),
  x$index_copy(0L, at(2, 0, 1), y$float())
)
