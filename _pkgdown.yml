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
    contents: [quadtorch-package, torch, tensor, quad, dtypes, complex_tensors]
  - title: R code in quad
    desc: These work on R's own vectors, and need no tensors.
    contents: [check_digits, in_quad, quadruple, quadruple-complex, quadruple-distributions, quadruple-matrices, quadruple-models, quadruple-solvers, quadruple-text, quadruple-frames, read_quad]
  - title: Tensors in R
    desc: These follow base R, and count from 1.
    contents: [conversion, subscripts, operators, generics, printing, as_mpfr]
  - title: Making tensors
    contents: [creation, sequences, random, generators, casts]
  - title: Shapes and indices
    contents: [views, rearranging, joining, indexing]
  - title: Elementwise functions
    contents: [arithmetic, rounding, pointwise, exponential, trigonometric, hyperbolic, special, tails, bessel, logic]
  - title: Reductions and statistics
    contents: [reductions, extremes, scans, ordering, softmax, norms, statistics, distributions, composite-distributions, distribution-transforms]
  - title: Linear algebra
    contents:
      [products, solve.quadtorch_tensor, solve_report, factorizations, least-squares, eigenproblems, matrix-functions,
       base-linalg, base-qr]
  - title: Clusters
    contents: [distribute, distributed-operations]
  - title: Fourier transforms
    contents: [fourier]
  - title: Gradients
    contents: [autograd, derivatives, custom-gradients, as_objective]
  - title: Networks
    contents: [modules, layers, functional, losses, init, recurrent, attention, transformers, kan]
  - title: Training
    contents: [fit.quadtorch_module, callbacks, optimizers, schedulers, datasets, torchvision, reexports]
  - title: Precision and devices
    contents: [precision_report, policies, loss-scaling, devices]
  - title: Graphs and smaller models
    contents: [tracing, graphs, prune_channels, low_rank, layer_covariances, write_pytorch]
  - title: Files
    contents: [saving, exported-programs, read_safetensors, read_npy]
  - title: For rTorch scripts
    contents: [rtorch, iterate, numpy, dataset_mnist_digits]
