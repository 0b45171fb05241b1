# Calls all that the installed package offers with bad arguments, and lists each call that gives neither a result nor an
# error of class `quadtorch_error`. From the repository root, on Linux: Rscript tools/release/sweep.R [pattern]
#
# One argument at a time is replaced in a call that works, so that later checks are reached. The result is then used,
# since a constructor may keep what it should have refused. A forked worker makes the calls, so that a crash or a hang
# ends only one of them.

limits <- list(kilobytes = 2e6, seconds = 600, seconds_per_call = 4)

# R cannot limit its own address space, so a shell starts the script again.
if (!nzchar(Sys.getenv("QUADTORCH_SWEEP_LIMITED"))) {
  again <- shQuote(c(file.path(R.home("bin"), "Rscript"), "tools/release/sweep.R", commandArgs(trailingOnly = TRUE)))
  caps <- sprintf("ulimit -c 0 && ulimit -v %.0f && ulimit -t %.0f", limits$kilobytes, limits$seconds)
  quit(status = system(paste(caps, "&& QUADTORCH_SWEEP_LIMITED=1 OMP_NUM_THREADS=1", paste(again, collapse = " "))))
}

library(quadtorch, warn.conflicts = FALSE)
`%||%` <- rlang::`%||%`
package <- asNamespace("quadtorch")
registered <- getNamespaceInfo(package, "S3methods")
helpers <- new.env()
for (file in list.files("tests/testthat", "^helper-op-(inputs|records)", full.names = TRUE)) {
  sys.source(file, helpers)
}

folder <- tempfile("sweep")
dir.create(file.path(folder, "work"), recursive = TRUE)
setwd(file.path(folder, "work"))
# `download = TRUE` is among the calls, and must find nothing to fetch.
options(quadtorch.mirror = paste0("file://", folder, "/no-mirror"), quadtorch.progress = Inf)
Sys.setenv(R_USER_CACHE_DIR = folder)

# What goes in ---------------------------------------------------------------------------------------------------------

bad_tensors <- alist(
  torch$zeros(0),
  torch$zeros(2^40, 0),
  torch$tensor(NaN),
  torch$tensor(-1e18),
  torch$tensor(c(-5L, 2147483647L)),
  torch$ones(2, 2, 2, dtype = torch$bool)
)
bad_values <- c(
  alist(NULL, NA, NA_integer_, NA_character_, NaN, numeric(), character(), list(), "", matrix(0, 0, 0)),
  alist(0, -1, -1e18, 0.5, 2^31, 1e18, Inf, c(2, NA), c(1e18, -1, 2)),
  alist("text", TRUE, 1i, as.raw(1), factor("a"), list(NULL, "a"), function(...) NULL, emptyenv(), torch$int8),
  bad_tensors
)

nn <- torch$nn
data <- torch$utils$data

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
  objective = as_objective(sum)
)
for (name in names(helpers$op_inputs)) {
  fixtures[[name]] <- bquote(make_input(.(name), "float64"))
}
scope <- new.env(parent = helpers)
made <- new.env()
add_fixture <- function(name) {
  force(name)
  makeActiveBinding(name, function() made[[name]] <- made[[name]] %||% eval(fixtures[[name]], scope), scope)
}
invisible(lapply(names(fixtures), add_fixture))

write_npy(1:2, "a.npy")
write_npz(list(a = 1:2), "a.npz")
write_safetensors(list(a = 1:2), "a.safetensors")
torch$save(1:2, "a.rds")
dir.create("idx")
for (file in package$idx_files) {
  sizes <- if (grepl("images", file)) c(2L, 2L, 2L) else 2L
  header <- writeBin(c(2048L + length(sizes), sizes), raw(), endian = "big")
  writeBin(c(header, raw(prod(sizes))), file.path("idx", file))
}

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
  alist(expr = 1)
)

written <- alist(
  torch$autograd$Function(function(ctx, ...) m * 2, function(ctx, grad) grad),
  torch$autograd$backward(sum(leaf)),
  torch$autograd$grad(sum(leaf), leaf),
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
  precision_report(function(x) bad, m)
)

# These hand anything but a tensor to base R, which raises its own errors. So it does for the arguments in `passed_on`.
masking_base <- setdiff(intersect(getNamespaceExports(package), ls(baseenv())), c("backsolve", "forwardsolve"))
passed_on <- list(as.data.frame = c("row.names", "optional"), plot = c("xlab", "ylab"))
passed_on[c("cbind", "rbind", "sort")] <- c("deparse.level", "deparse.level", "decreasing")
# These would start Python.
not_swept <- c("np_array", "r_to_py")

has_no_default <- function(default) rlang::is_missing(default) || identical(default, quote(required))

generic_call <- function(callee, formals, first = list()) {
  needed <- names(Filter(has_no_default, as.list(formals)[names(formals) != "..."]))
  filled <- lapply(stats::setNames(nm = needed), function(name) usual[[name]] %||% quote(m))
  as.call(c(callee, first, filled, if (identical(names(formals)[1], "...") && length(first) == 0) list(2)))
}

# The S3 method of ours that a call dispatches to, or NULL.
method_behind <- function(call) {
  if (is.name(call[[1]]) && length(call) > 1) {
    own <- registered[registered[, 1] == as.character(call[[1]]), , drop = FALSE]
    name <- own[own[, 2] %in% class(eval(call[[2]], scope)), 3]
    if (length(name) > 0) package[[name[1]]]
  }
}

# A member that is bound to its object takes only `...`, and the function behind it has the formals.
formals_behind <- function(callee) {
  fun <- eval(callee, scope)
  if (is.primitive(fun) || is.object(fun) && !inherits(fun, "quadtorch_transform")) {
    return(NULL)
  }
  inner <- get0("method", environment(fun), inherits = FALSE) %||% Find(is.function, as.list(body(fun))[1])
  if (is.null(inner)) formals(fun) else formals(inner)[-1]
}

member_call <- function(owner, name) {
  Reduce(function(a, b) call("$", a, as.name(b)), strsplit(name, "$", TRUE)[[1]], owner)
}
torch_callee <- function(name) str2lang(package$full_name(gsub("(^|[$])(repeat|__\\w+)$", "\\1`\\2`", name)))

# A record's first call, as a function and as a method, and in place.
record_forms <- function(name, call) {
  call <- if (identical(call[[1]], quote(unsigned))) call[[2]] else call
  if (identical(call[[1]], quote(`$`))) {
    return(list())
  }
  operands <- c(if (!startsWith(deparse1(call[[1]]), "torch$")) list(call[[1]][[2]]), as.list(call)[-1])
  forms <- lapply(paste0(name, c("", "_")), function(name) {
    self <- if (name == "where") 2 else 1
    c(
      if (is.function(package$torch_members[[name]])) as.call(c(torch_callee(name), operands)),
      if (!is.null(package$tensor_members[[name]])) as.call(c(member_call(operands[[self]], name), operands[-self]))
    )
  })
  do.call(c, forms)
}

# "torch$add" for a function, and "x$add" for a method of any tensor.
name_of <- function(call) {
  callee <- call[[1]]
  is_method <- rlang::is_call(callee, "$") && is_tensor(eval(callee[[2]], scope))
  if (is_method) paste0("x$", as.character(callee[[3]])) else gsub("`", "", deparse1(callee))
}

member_calls <- function(owner) {
  object <- eval(owner, scope)
  callees <- lapply(utils::.DollarNames(object, ""), member_call, owner = owner)
  is_method <- function(callee) rlang::is_closure(eval(callee, scope)) && !is.object(eval(callee, scope))
  lapply(Filter(is_method, callees), function(callee) generic_call(callee, formals_behind(callee)))
}

# An object of each class that has S3 methods.
instances <- c(
  alist(m, linear, traced, graph, optimizer, dataset, loader, batch, history, decomposition, generator, distribution),
  alist(custom, transform, linear$weight, m$shape, m$dtype, m$device, m$max(0), sum(leaf)$grad_fn, traced$code, torch),
  alist(np, dtype_policy("float32"), torch$no_grad(), torch$autocast(), graph$inserting_after(node)),
  alist(solve_report(m, m), precision_report(sum, m), low_rank(model, rows, 1)$report)
)

operators <- unlist(lapply(c("Arith", "Compare", "Logic"), methods::getGroupMembers))
unary <- c("!", "-", unlist(lapply(c("Math", "Math2", "Summary"), methods::getGroupMembers)))
group_members <- c(operators, unary)

s3_calls <- function() {
  # Operators, groups and subscripts are written out.
  generics <- grep("^[a-z]", registered[, 1], value = TRUE)
  generics <- setdiff(generics, c("chooseOpsMethod", "matrixOps", "as.integer64", "r_to_py", "fit", "predict"))
  calls <- lapply(instances, function(instance) {
    own <- registered[registered[, 1] %in% generics & registered[, 2] %in% class(eval(instance, scope)), , drop = FALSE]
    Map(own[, 1], own[, 3], f = function(generic, method) {
      generic_call(as.name(generic), formals(package[[method]])[-1], list(instance))
    })
  })
  c(
    do.call(c, calls),
    lapply(operators, function(name) call(name, quote(m), quote(m))),
    lapply(unary, function(name) call(name, quote(m))),
    if (requireNamespace("bit64", quietly = TRUE)) quote(bit64::as.integer64(m))
  )
}

# An object of each kind that has methods under `$`.
owners <- c(
  alist(m, linear, model, traced, graph, node, optimizer, scaled, scaler, scheduler, generator, distribution),
  alist(dataset, loader, iterator, nn$BatchNorm1d(2), nn$Embedding(2, 2))
)

generic_calls <- function() {
  functions <- names(Filter(is.function, as.list(package$torch_members)))
  callees <- c(
    # An alias is the same function as its original.
    lapply(grep("^distributions[$].*[$]", sort(functions), invert = TRUE, value = TRUE), torch_callee),
    lapply(setdiff(sort(getNamespaceExports(package)), c(not_swept, "torch", "torchvision", "np")), as.name)
  )
  c(
    lapply(callees, function(callee) generic_call(callee, formals(eval(callee, scope)))),
    do.call(c, lapply(owners, member_calls))
  )
}

# Variants of a call ---------------------------------------------------------------------------------------------------

# The call with each of the values at a place, which is a position or a name.
with_each <- function(place, call, values) {
  lapply(values, function(value) as.call(replace(as.list(call), place, list(value))))
}

# Those formals that the call leaves at their defaults.
unfilled <- function(call, formals) {
  numbered <- as.call(c(quote(f), stats::setNames(seq_along(call), names(call))[-1]))
  filled <- if (!is.null(formals)) names(match.call(rlang::new_function(formals, NULL), numbered))
  setdiff(names(formals), c(filled, "...", passed_on[[name_of(call)]]))
}

# Before R 4.3, an operator between two classes that have methods reaches neither.
operands_beside <- function(first) {
  clashing <- setdiff(c("factor", "quadtorch_tensor"), class(first))
  Filter(function(value) getRversion() >= "4.3.0" || !inherits(eval(value), clashing), bad_values)
}

variants_of <- function(call) {
  name <- name_of(call)
  method <- method_behind(call)
  # The first argument of a generic only reaches our code while it keeps its class.
  dispatches <- !is.null(method) || name %in% c(masking_base, group_members, "fit", "bit64::as.integer64")
  defaults <- unfilled(call, if (is.null(method)) formals_behind(call[[1]]) else formals(method))
  values <- if (name %in% operators) operands_beside(eval(call[[2]], scope)) else bad_values
  places <- c(as.list(setdiff(seq_along(call)[-1], 2[dispatches])), as.list(defaults))
  c(
    if (dispatches && is_tensor(eval(call[[2]], scope))) with_each(2, call, bad_tensors),
    if (startsWith(name, "x$")) with_each(1, call, with_each(2, call[[1]], bad_tensors)),
    do.call(c, lapply(places, with_each, call, values))
  )
}

filled_in <- function(template) lapply(bad_values, function(bad) do.call(substitute, list(template, list(bad = bad))))

# Making the calls -----------------------------------------------------------------------------------------------------

refusable <- function(code) tryCatch(code, quadtorch_error = function(condition) NULL)

use_module <- function(module) {
  for (input in list(torch$rand(2, 2), torch$rand(2, 2, 4, 4), torch$tensor(0:1))) {
    refusable(if (endsWith(package$class_name(module), "Loss")) module(input, input) else module(input))
  }
}

use_optimizer <- function(optimizer) {
  closure <- function() {
    loss <- sum(scope$linear(scope$m)^2)
    loss$backward()
    loss
  }
  closure()
  refusable(optimizer$step())
  refusable(optimizer$step(closure))
}

use_distribution <- function(distribution) {
  refusable(distribution$cdf(distribution$mean))
  refusable(distribution$entropy())
  distribution$log_prob(distribution$sample())
}

uses <- list(
  quadtorch_module = use_module,
  quadtorch_optimizer = use_optimizer,
  quadtorch_distribution = use_distribution,
  quadtorch_scheduler = function(scheduler) scheduler$step(),
  quadtorch_scaler = function(scaler) c(scaler$scale(scope$m), scaler$step(scope$optimizer), scaler$update()),
  quadtorch_dataset = function(dataset) dataset[[1]],
  quadtorch_loader = iter_next,
  quadtorch_transform = function(transform) transform(torch$rand(1, 2, 2))
)

use <- function(value) {
  if (any(startsWith(class(value), "quadtorch"))) {
    refusable(print(value))
  }
  for (class in intersect(class(value), names(uses))) {
    refusable(uses[[class]](value))
  }
}

reset_settings <- function() {
  set.seed(1)
  torch$manual_seed(1)
  torch$set_default_dtype(torch$float32)
  torch$set_grad_enabled(TRUE)
  torch$set_num_threads(1)
  torch$set_printoptions(profile = "default")
  set_global_policy(NULL)
}

# NULL, or the message of a bare error. A call may have spoilt the object whose member it is, so that is used too.
bare_error <- function(call) {
  rm(list = names(made), envir = made)
  reset_settings()
  changes <- any(grepl("<-|^(load|add|register|set)_[a-z]", all.names(call)))
  tryCatch(
    {
      refusable(use(eval(call, new.env(parent = scope))))
      if (changes) {
        lapply(as.list(made), use)
      }
      NULL
    },
    error = function(condition) gsub("\\s+", " ", conditionMessage(condition))
  )
}

progress_file <- file.path(folder, "progress")
faults_file <- file.path(folder, "faults")

note_fault <- function(call, fault) {
  cat(deparse1(call), "  # ", fault, "\n", sep = "", file = faults_file, append = TRUE)
}

# A byte is written before each call, so the size of the file says which call is running.
work <- function(calls) {
  progress <- file(progress_file, "ab")
  sink(nullfile())
  sink(file(nullfile(), "w"), type = "message")
  grDevices::pdf(NULL)
  for (call in calls) {
    writeBin(as.raw(0), progress)
    flush(progress)
    fault <- suppressWarnings(bare_error(call))
    if (!is.null(fault)) note_fault(call, fault)
  }
  TRUE
}

# Runs a worker from the first call that none has begun, until it ends or is stuck.
supervise <- function(calls, deadline) {
  begun <- file.size(progress_file)
  worker <- parallel::mcparallel(work(calls[seq_along(calls) > begun]))
  repeat {
    outcome <- suppressWarnings(parallel::mccollect(worker, wait = FALSE, timeout = limits$seconds_per_call))
    if (!is.null(outcome)) {
      return(if (!isTRUE(outcome[[1]])) note_fault(calls[[file.size(progress_file)]], "CRASH"))
    }
    if (file.size(progress_file) == begun || Sys.time() > deadline) {
      tools::pskill(worker$pid, tools::SIGKILL)
      suppressWarnings(parallel::mccollect(worker))
      return(note_fault(calls[[file.size(progress_file)]], if (Sys.time() > deadline) "OUT OF TIME" else "HANG"))
    }
    begun <- file.size(progress_file)
  }
}

# A written call that is refused as it stands would hide the later checks.
must_work <- function(code) tryCatch(code, quadtorch_error = function(condition) stop(conditionMessage(condition)))

recorded <- Map(
  function(name, record) record_forms(name, record$calls[[1]]),
  names(helpers$op_records),
  helpers$op_records
)
known <- c(written, do.call(c, recorded))
known_names <- vapply(known, name_of, "")
cases <- unname(c(known, Filter(function(call) !name_of(call) %in% known_names, generic_calls()), s3_calls()))
chosen <- function(calls) calls[grepl(c(commandArgs(trailingOnly = TRUE), "")[1], vapply(calls, deparse1, ""))]
cases <- chosen(cases)
calls <- unique(c(
  lapply(chosen(written), function(code) call("must_work", code)),
  cases,
  do.call(c, lapply(cases, variants_of)),
  do.call(c, lapply(chosen(templates), filled_in))
))

invisible(file.create(progress_file, faults_file))
deadline <- Sys.time() + limits$seconds
while (file.size(progress_file) < length(calls) && Sys.time() < deadline) {
  supervise(calls, deadline)
}
faults <- readLines(faults_file)
writeLines(faults)
cat(sprintf(
  "%d names, %d of %d calls, %d offenders\n",
  length(unique(vapply(cases, name_of, ""))),
  file.size(progress_file),
  length(calls),
  length(faults)
))
quit(status = as.integer(length(faults) > 0 || file.size(progress_file) < length(calls)))
