data: {train: train.csv, test: test.csv, id: id, target: two, types: {price: text}}
features:
  - c
  - x
  - cross: [c, x]
model: {l2: 0, solver: gradient_descent, steps: 20, init: normal}
validation: {folds: 0}
examples: [{c: red, x: 1}]
