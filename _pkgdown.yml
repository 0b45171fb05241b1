destination: build/site

template:
  bootstrap: 5

articles:
  - title: Start here
    navbar: ~
    contents: [is-my-result-right, quadtorch, pytorch]
  - title: Worked examples
    navbar: Worked examples
    contents: [ill-conditioned, digits, sequences, precision, pruning, parallel]
  - title: Measurements
    navbar: Measurements
    contents: [performance]

reference:
  - title: Start here
    contents: [quadtorch-package]
  - title: R code in quad
    desc: These work on R's own vectors, and need no tensors.
    contents:
      [check_digits, in_quad, quadruple, read_quad, quadruple-text, quadruple-frames, quadruple-complex,
       quadruple-matrices, quadruple-distributions, quadruple-models, quadruple-solvers]
  - title: Tensors
    contents: [tensor, torch, quad, dtypes, complex_tensors, devices]
  - title: Tensors in R
    desc: These follow base R, and count from 1.
    contents: [conversion, subscripts, operators, generics, printing, as_mpfr]
  - title: Making tensors
    contents: [creation, sequences, casts]
  - title: Shapes and indices
    contents: [views, rearranging, joining, indexing]
  - title: Elementwise functions
    contents: [arithmetic, rounding, pointwise, exponential, trigonometric, hyperbolic, special, bessel, logic]
  - title: Reductions and statistics
    contents: [reductions, extremes, scans, ordering, softmax, norms, statistics]
  - title: Random numbers and distributions
    contents: [random, generators, distributions, composite-distributions, distribution-transforms, tails]
  - title: Linear algebra and Fourier transforms
    contents:
      [base-linalg, base-qr, products, solve.quadtorch_tensor, solve_report, factorizations, least-squares,
       eigenproblems, matrix-functions, fourier]
  - title: Matrices across a cluster
    contents: [distribute, distributed-operations]
  - title: Gradients
    contents: [autograd, derivatives, custom-gradients, as_objective]
  - title: Networks
    contents: [modules, layers, functional, losses, init, recurrent, attention, transformers, kan]
  - title: Training
    contents: [fit.quadtorch_module, callbacks, optimizers, schedulers, datasets, torchvision, reexports]
  - title: Choosing a precision
    contents: [precision_report, policies, loss-scaling]
  - title: Graphs and smaller models
    contents: [tracing, graphs, prune_channels, low_rank, layer_covariances]
  - title: Saving, and exchange with Python
    contents: [saving, exported-programs, write_pytorch, read_safetensors, read_npy, numpy]
  - title: For rTorch scripts
    contents: [rtorch, iterate, dataset_mnist_digits]
