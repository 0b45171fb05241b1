# The tables of sweep.R: bad values, and calls that work.

# What goes in ---------------------------------------------------------------------------------------------------------

bad_tensors <- alist(
  torch$zeros(0),
  torch$zeros(2^40, 0),
  torch$tensor(NaN),
  torch$tensor(-1e18),
  torch$tensor(c(-5L, 2147483647L)),
  torch$ones(2, 2, 2, dtype = torch$bool),
  torch$tensor(matrix(1i, 2, 2))
)
bad_values <- c(
  alist(NULL, NA, NA_integer_, NA_character_, NaN, numeric(), character(), list(), "", matrix(0, 0, 0)),
  alist(0, -1, -1e18, 0.5, 2^31, 1e18, Inf, c(2, NA), c(1e18, -1, 2)),
  alist("text", TRUE, 1i, as.raw(1), factor("a"), list(NULL, "a"), function(...) NULL, emptyenv(), torch$int8),
  alist(quadruple(0.5)),
  bad_tensors
)

# Each is made when a call first uses it, and again for the next call, which may follow a change in place.
fixtures <- alist(
  m = torch$tensor(rbind(c(4, 1), c(1, 3))),
  leaf = quad(c(0.5, 2), requires_grad = TRUE),
  rows = torch$rand(4, 2),
  model = nn$Sequential(nn$Linear(2, 4), nn$Tanh(), nn$Linear(4, 2)),
  linear = nn$Linear(2, 2),
  loss = nn$MSELoss(),
  optimizer = torch$optim$Adam(linear$parameters()),
  scaled = loss_scale_optimizer(optimizer),
  scaler = torch$amp$GradScaler(),
  scheduler = torch$optim$lr_scheduler$StepLR(optimizer, 1),
  dataset = data$TensorDataset(rows, rows),
  loader = data$DataLoader(dataset, 2),
  iterator = loader$`__iter__`(),
  batch = batches(loader)[[1]],
  history = fit(linear, loader, loss, verbose = FALSE),
  traced = torch$fx$symbolic_trace(linear, rows),
  graph = traced$graph,
  node = graph$nodes[[2]],
  generator = torch$Generator(),
  distribution = torch$distributions$Normal(0, 1),
  custom = torch$autograd$Function(function(ctx, ...) m * 2, function(ctx, grad) grad),
  decomposition = qr(m),
  transform = torchvision$transforms$Normalize(0.5, 0.5),
  objective = as_objective(sum),
  steps = torch$rand(3, 2, 2),
  attention = nn$MultiheadAttention(2, 1),
  lstm = nn$LSTM(2, 2),
  encoder = nn$TransformerEncoderLayer(2, 1, 2),
  decoder = nn$TransformerDecoderLayer(2, 1, 2),
  bijection = torch$distributions$ExpTransform(),
  covariances = layer_covariances(model, rows),
  digits = check_digits(1 / 3)
)

# Calls that work ------------------------------------------------------------------------------------------------------

# For a call that is not written out below, these fill the formals that have no default. Any other gets `m`.
usual <- c(
  alist(in_features = 2, out_features = 2, in_channels = 2, out_channels = 2, kernel_size = 2, num_features = 2),
  alist(num_embeddings = 2, embedding_dim = 2, normalized_shape = 2, output_size = 2, padding = 1, dim = 0, val = 1),
  alist(params = linear$parameters(), parameters = linear$parameters(), optimizer = optimizer, max_norm = 1),
  alist(step_size = 2, gamma = 0.5, T_max = 2, seed = 1, n = 2, index = 0, value = 1, mode = TRUE, name = "extra"),
  alist(loc = 0, scale = 1, df = 3, low = 0, high = 1, rate = 1, mean = 0.5, std = 0.5, nonlinearity = "leaky_relu"),
  alist(dataset = dataset, loader = loader, module = linear, hook = function(...) NULL, fn = identity, node = node),
  alist(
    qr = decomposition,
    func = sum,
    inputs = leaf,
    d = torch$float64,
    target = "0",
    new_state = generator$get_state()
  ),
  alist(input_size = 2, hidden_size = 2, num_groups = 1, num_channels = 2, embed_dim = 2, num_heads = 1, sz = 2),
  alist(d_model = 2, nhead = 1, num_layers = 1, encoder_layer = encoder, decoder_layer = decoder, num_samples = 1),
  alist(unflattened_size = 1:2, T_0 = 2, lr_lambda = identity, milestones = 2, base_distribution = distribution),
  alist(transforms = bijection, parts = list(bijection), batch_shape = 2, model = model, data = rows, path = "b.rds"),
  alist(expr = 1, symmetric = FALSE, nu = 1, nv = 1)
)

written <- alist(
  torch$autograd$Function(function(ctx, ...) m * 2, function(ctx, grad) grad),
  torch$autograd$backward(sum(leaf)),
  torch$autograd$grad(sum(leaf), leaf),
  torch$autograd$functional$hvp(sum, leaf, leaf),
  torch$autograd$functional$jvp(sum, leaf, leaf),
  torch$bernoulli(unit),
  torch$randint(0, 3, 2),
  torch$bitwise_and(at(1), at(2)),
  torch$export$load("a.pt2"),
  torch$nn$functional$bspline_basis(m, 0:5),
  torch$nn$functional$kan(rows, torch$rand(2, 2, 2), torch$rand(2, 2, 2), torch$rand(2)),
  torch$nn$functional$multi_head_attention_forward(m, m, m, 2, 1, rbind(m, m, m), NULL, NULL, NULL, FALSE, 0, m, NULL),
  torch$nn$Transformer(2, 1, 1, 1, 2),
  torch$nn$TransformerEncoderLayer(2, 1, 2),
  torch$nn$TransformerDecoderLayer(2, 1, 2),
  torch$distributions$Independent(torch$distributions$Normal(m, 1), 1),
  torch$distributions$MixtureSameFamily(torch$distributions$Categorical(c(1, 2)), torch$distributions$Normal(leaf, 1)),
  torch$distributions$NegativeBinomial(3, 0.5),
  torch$optim$lr_scheduler$OneCycleLR(optimizer, 1, total_steps = 10),
  torch$optim$lr_scheduler$SequentialLR(optimizer, list(scheduler, scheduler), 2),
  attention$forward(steps, steps, steps),
  lstm$forward(steps),
  encoder$forward(steps),
  decoder$forward(steps, steps),
  bijection(m),
  read_quad("a.csv", sep = ",", header = FALSE, dec = ".", skip = 0),
  write_pytorch(model, "written", rows),
  fit(linear, loader, loss, callbacks = list(early_stopping()), verbose = FALSE),
  torch$device("cpu"),
  torch$finfo(torch$float32),
  torch$iinfo(torch$int8),
  torch$promote_types(torch$int8, torch$float32),
  torch$set_num_threads(1),
  torch$save(m, "b.rds"),
  torch$load("a.rds"),
  torch$fx$symbolic_trace(linear, rows),
  torch$nn$Module("Net", forward = function(...) NULL),
  torch$nn$Sequential(linear, linear),
  torch$nn$ModuleList(list(linear)),
  torch$nn$Conv2d(2, 2, 2, padding = "same", padding_mode = "circular"),
  torch$distributions$Bernoulli(0.5),
  torch$distributions$Bernoulli(logits = 0.5),
  torch$distributions$Geometric(0.5),
  torch$distributions$Binomial(30, 0.5),
  torch$distributions$Binomial(30, 0.5, validate_args = FALSE),
  torch$distributions$Gamma(1, 1, validate_args = FALSE),
  torch$distributions$Categorical(c(1, 2)),
  torch$distributions$Multinomial(3, c(1, 2)),
  torch$distributions$MultivariateNormal(c(1, 2), m),
  torch$distributions$MultivariateNormal(c(1, 2), precision_matrix = m),
  torch$distributions$MultivariateNormal(c(1, 2), scale_tril = m$tril()),
  torch$distributions$kl_divergence(distribution, distribution),
  torch$optim$LBFGS(linear$parameters(), max_iter = 2, line_search_fn = "strong_wolfe"),
  torch$utils$data$Dataset(2, function(i) m),
  torch$utils$data$Subset(dataset, 0:1),
  torch$utils$data$TensorDataset(rows, rows),
  torch$utils$data$random_split(dataset, c(1, 3)),
  torch$utils$data$DataLoader(dataset, shuffle = TRUE),
  torchvision$datasets$MNIST("idx"),
  torchvision$datasets$FashionMNIST("idx"),
  torchvision$transforms$Compose(list(transform)),
  torchvision$utils$make_grid(torch$rand(3, 1, 2, 2), normalize = TRUE),
  sum(leaf)$backward(),
  leaf$register_hook(identity),
  array_reshape(m, 4),
  array_reshape(1:4, 4),
  as_objective(sum),
  objective$fn(c(1, 2)),
  objective$gr(c(1, 2)),
  objective$hessian(c(1, 2)),
  dataset_mnist_digits(root = "idx"),
  dtype_policy("float32"),
  set_global_policy("float32"),
  fit(linear, loader, loss, verbose = FALSE),
  predict(linear, rows),
  low_rank(model, rows, rank = 1),
  low_rank(linear, rows, tolerance = 0.5),
  prune_channels(model, rows),
  precision_report(torch$sum, m, dtypes = "float32"),
  iterate(loader),
  iter_next(loader),
  py_len(loader),
  py_get_item(loader, 0),
  py_get_item(dataset, 0),
  read_npy("a.npy"),
  read_npz("a.npz"),
  read_safetensors("a.safetensors"),
  write_npy(m, "b.npy"),
  write_npz(list(a = m), "b.npz"),
  write_safetensors(list(a = m), "b.safetensors"),
  shape(2, 3),
  linear(rows),
  loss(rows, rows),
  traced(rows),
  transform(torch$rand(1, 2, 2)),
  custom$apply(leaf),
  linear$load_state_dict(linear$state_dict()),
  linear$register_parameter("extra", nn$Parameter(m)),
  linear$add_weight("extra", 2),
  linear$to(torch$float64),
  model$extend(list(linear)),
  traced$node_values(rows),
  graph$call_function(torch$relu, list(node)),
  optimizer$add_param_group(list(params = leaf)),
  optimizer$load_state_dict(optimizer$state_dict()),
  scaled$load_state_dict(scaled$state_dict()),
  scaler$load_state_dict(scaler$state_dict()),
  scheduler$load_state_dict(scheduler$state_dict()),
  scaler$update(2),
  `[<-`(m, 1, 2, value = 0),
  `[[<-`(model, 1, value = linear),
  `[[<-`(batch, 1, value = m),
  m[1, 2],
  m[1],
  model[1],
  model[[1]],
  dataset[1],
  dataset[[1]],
  batch[1],
  batch[[1]],
  optimizer[["state"]],
  torch[["ones"]],
  m$max(0)["values"],
  c(m, m),
  cbind(m, m),
  rbind(m, m),
  rep(m, times = 2, each = 1, length.out = 4),
  diag(m[1, ], nrow = 2, ncol = 2),
  chol(m, pivot = TRUE),
  solve(decomposition, m),
  all.equal(linear, linear),
  all.equal(m, m + 1),
  round(m, 1),
  signif(m, 1),
  log(m, 3),
  sum(m, m, na.rm = FALSE),
  range(m, m, na.rm = FALSE),
  all(m, 0, na.rm = FALSE),
  any(m, m, na.rm = FALSE),
  batches(data$DataLoader(list(1, 2)))[[1]] == 1
)

# Places that are no argument of their own: what is assigned, what lies in a list, and what a user's function returns.
templates <- alist(
  leaf$grad <- bad,
  leaf$data <- bad,
  leaf$requires_grad <- bad,
  linear$weight <- bad,
  linear$training <- bad,
  optimizer$param_groups <- bad,
  optimizer$param_groups[[1]] <- bad,
  optimizer$param_groups[[1]]$params <- bad,
  optimizer$param_groups[[1]]$params[2] <- list(bad),
  optimizer$param_groups[[1]]$lr <- bad,
  graph$nodes <- bad,
  node$target <- bad,
  node$args <- bad,
  node$kwargs <- bad,
  m[bad:2],
  m[1:bad],
  m[1:2:bad],
  torch$cat(list(m, bad)),
  torch$tensor(list(1, bad)),
  torch$zeros(list(1, bad)),
  torch$optim$SGD(list(list(params = leaf), bad)),
  torch$optim$Adam(leaf, betas = list(0.9, bad)),
  linear$load_state_dict(list(weight = m, bias = bad)),
  optimizer$load_state_dict(replace(optimizer$state_dict(), "state", list(list(bad, bad)))),
  optimizer$load_state_dict(replace(optimizer$state_dict(), "param_groups", list(bad))),
  scaler$load_state_dict(replace(scaler$state_dict(), "growth_interval", list(bad))),
  scheduler$load_state_dict(replace(scheduler$state_dict(), "step_size", list(bad))),
  scheduler$load_state_dict(replace(scheduler$state_dict(), "last_epoch", list(bad))),
  data$DataLoader(list(bad, bad), 2),
  data$DataLoader(list(m, bad), 2),
  predict(linear, data$DataLoader(dataset, collate_fn = function(items) bad)),
  predict(nn$Module("Net", forward = function(x) bad)(), rows),
  torch$fx$symbolic_trace(nn$Module("Net", forward = function(x) bad)(), rows),
  fit(linear, loader, function(output, target) bad, verbose = FALSE),
  fit(linear, loader, loss, metrics = function(output, target) bad, verbose = FALSE),
  torch$optim$LBFGS(leaf)$step(function() bad),
  torch$autograd$functional$hessian(function(x) bad, leaf),
  torch$autograd$gradcheck(function(x) bad, leaf),
  torch$autograd$Function(function(ctx, x) bad, identity)$apply(leaf),
  sum(torch$autograd$Function(function(ctx, x) x * 2, function(ctx, grad) bad)$apply(leaf))$backward(),
  list(leaf$register_hook(function(grad) bad), sum(leaf)$backward()),
  linear$register_forward_pre_hook(function(module, inputs) list(m, bad)),
  precision_report(function(x) bad, m),
  lstm(steps, list(bad, bad)),
  fit(linear, loader, loss, callbacks = fit_callback(on_epoch_end = function(...) bad), verbose = FALSE),
  torch$optim$lr_scheduler$LambdaLR(optimizer, function(epoch) bad),
  write_pytorch(nn$Module("Net", forward = function(x) bad)(), "written", rows),
  plot(check_digits(bad))
)

# An object of each class that has S3 methods.
instances <- c(
  alist(m, linear, traced, graph, optimizer, dataset, loader, batch, history, decomposition, generator, distribution),
  alist(custom, transform, linear$weight, m$shape, m$dtype, m$device, m$max(0), sum(leaf)$grad_fn, traced$code, torch),
  alist(np, dtype_policy("float32"), torch$no_grad(), torch$autocast(), graph$inserting_after(node)),
  alist(
    solve_report(m, m),
    precision_report(sum, m),
    suppressWarnings(low_rank(model, rows, 1))$report,
    covariances,
    digits
  )
)

# An object of each kind that has methods under `$`.
owners <- c(
  alist(m, linear, model, traced, graph, node, optimizer, scaled, scaler, scheduler, generator, distribution),
  alist(dataset, loader, iterator, nn$BatchNorm1d(2), nn$Embedding(2, 2), bijection)
)

# Base R checks these arguments itself. Its formatC() takes a list for a huge width.
passed_on <- list(as.data.frame = c("row.names", "optional"), plot = c("xlab", "ylab"))
passed_on[c("cbind", "rbind", "sort", "is.unsorted")] <- c("deparse.level", "deparse.level", "decreasing", "na.rm")
passed_on[["base:::formatC"]] <- "width"

# These would start Python.
not_swept <- c("np_array", "r_to_py")

# Functions that in_quad() replaces ------------------------------------------------------------------------------------

bad_numbers <- c(
  alist(NULL, NA, NaN, numeric(), "text", list(1), TRUE, 1i, matrix(0, 0, 0), matrix(0, 2, 3), matrix(NaN, 2, 2)),
  alist(0, -1, 1e-300, 1e300, -1e18, Inf, c(2, NA), c(1e18, -1, 2), matrix(c(1, Inf, 1i, 0), 2))
)

# These act on files, the session or the console, or are syntax.
not_plain <- c(
  c("::", ":::", "for", "@", "$", "attach", "attachNamespace", "detach", "library", "require", "load", "dump", "scan"),
  c("Sys.sleep", "rm", "remove", "assign", "list2env", "registerS3method", "NextMethod", "Recall"),
  quadtorch:::foreign_interfaces
)

plain_written <- alist(
  integrate(exp, 0, 1),
  uniroot(sin, c(3, 4)),
  optimize(cos, c(3, 4)),
  optim(c(1, 2), function(p) sum(p^2), method = "BFGS"),
  optimHess(c(1, 2), function(p) sum(p^2)),
  nlm(function(p) sum(p^2), c(1, 2)),
  nlminb(c(1, 2), function(p) sum(p^2)),
  glm.fit(cbind(1, 1:3), c(1, 3, 4)),
  lm.fit(cbind(1, 1:3), c(1, 3, 4)),
  spline(1:4, c(1, 3, 4, 2)),
  approx(1:4, c(1, 3, 4, 2)),
  qr.coef(qr(diag(2) / 3), c(1, 2)),
  svd(diag(2) / 3),
  filter(1:4 / 3, c(1, 2)),
  sprintf("%.30g", 1 / 3),
  seq(0, 1, 0.25)
)
