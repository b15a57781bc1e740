# yaml-language-server: $schema=schema.json
#
# Who is admitted, from two exam scores? The 100 students of Andrew Ng's Machine Learning
# course, exercise 2. The file states no licence, so the first run downloads it.
# With no network, run admissions-simulated.yaml.
#
# The published start is unknown. This seed's first loss is near the published one;
# docs/method.md sets our figures beside the published ones.

data:
  train: data/raw/admissions/ex2data1.txt
  url: https://raw.githubusercontent.com/dibgerge/ml-coursera-python-assignments/d901c1ca71766bda9d5994af4a27a44f82ae3ae5/Exercise2/Data/ex2data1.txt
  sha256: ed7298995232c17a7f1bc50c9807cb7216337563e4a7c00bfcaa8f5d6bd32f02
  columns: [Exam1, Exam2, Admitted]    # the file has no header
  target: Admitted

features: [Exam1, Exam2]

model:
  bias: true
  scale: max_abs                       # divide each exam by its highest score
  l2: 0
  solver: gradient_descent
  steps: 400
  learning_rate: 1.0                   # 0.01 on the summed loss of 100 rows is 1.0 on its mean
  init: normal
  seed: 199

validation: {folds: 5, repeats: 1}

examples:                              # rows to score and print
  - {Exam1: 90, Exam2: 90}
  - {Exam1: 50, Exam2: 60}
  - {Exam1: 50, Exam2: 50}

report: true
